# How published benchmarks store their items. A record is read by the first layout that fits it.
# layouts.py explains the keys.

squad:
  within: [paragraphs, qas]
  question: question
  passage: context
  answer: answers.text

question-and-answer:  # such as GSM8K
  has: [answer]
  only: [question, answer]
  question: question
  answer: answer

humaneval:
  has: [entry_point]
  question: prompt
  answer: canonical_solution

mbpp:
  has: [test_list, code]
  question: text
  answer: code

mbpp-sanitized:
  has: [test_list, code]
  question: prompt
  answer: code

hellaswag:
  question: ctx
  choices: endings
  answer: label
  id: ind

arc:  # and OpenBookQA and CommonsenseQA, as their authors publish them
  question: question.stem
  choices: question.choices.text
  keys: question.choices.label
  answer: answerKey

arc-hub:
  question: question
  choices: choices.text
  keys: choices.label
  answer: answerKey

openbookqa-hub:
  question: question_stem
  choices: choices.text
  keys: choices.label
  answer: answerKey

mmlu-hub:
  has: [subject]
  only: [question, subject, choices, answer]
  question: question
  choices: choices
  answer: answer
  passage_after: This question refers to the following information.

truthfulqa:
  has: [best_answer]
  question: question
  answer: best_answer

truthfulqa-hub:
  question: question
  choices: mc1_targets.choices
  marks: mc1_targets.labels

truthfulqa-choices:
  question: question
  choices: mc1_targets

big-bench:
  question: input
  choices: target_scores
  answer: target

big-bench-hub:
  question: inputs
  choices: multiple_choice_targets
  answer: targets
  id: idx

big-bench-hard:  # and BIG-Bench's tasks without choices
  has: [target]
  only: [input, target, comment]
  question: input
  choices_after: "\nOptions:\n"
  answer: target

mt-bench:
  question: turns.0
  passage: "turns.1:"
  answer: reference.0

mt-bench-hub:
  has: [prompt_id, category]
  question: prompt.0
  passage: "prompt.1:"
  answer: reference.0

arena-hard:
  question: turns.0.content

chat:
  chat: messages

sharegpt:
  chat: conversations

conversation:
  chat: conversation

openai-evals:
  has: [ideal]
  chat: input
  answer: ideal

winogrande:
  question: sentence
  choices: [option1, option2]
  labels: ["1", "2"]
  answer: answer

piqa:
  question: goal
  choices: [sol1, sol2]
  answer: label

svamp:  # its question is a stock phrase that means nothing without the story before it
  question: [Body, Question]
  answer: Answer

musr:
  has: [answer_choice]
  question: question
  passage: narrative
  choices: choices
  answer: answer_choice

belebele:
  question: question
  passage: flores_passage
  choices: [mc_answer1, mc_answer2, mc_answer3, mc_answer4]
  labels: ["1", "2", "3", "4"]
  answer: correct_answer_num

gpqa:
  question: Question
  choices: [Correct Answer, Incorrect Answer 1, Incorrect Answer 2, Incorrect Answer 3]
  answer: Correct Answer
  id: Record ID

popqa:
  has: [possible_answers]
  question: question
  answer: possible_answers
  answer_is_list: true

drop:
  has: [answers_spans]
  question: question
  passage: passage
  answer: answers_spans.spans
  id: query_id

drop-harness:
  has: [passage, answer.spans]
  question: question
  passage: passage
  answer: [answer.spans, answer.number]
  id: query_id

sciq:
  question: question
  choices: [correct_answer, distractor1, distractor2, distractor3]
  answer: correct_answer

medmcqa:
  question: question
  choices: [opa, opb, opc, opd]
  answer: cop

swe-bench:
  has: [instance_id]
  question: problem_statement
  answer: patch

livecodebench:
  has: [question_id]
  question: question_content

lettered-columns:
  question: question
  choices: [A, B, C, D]
  answer: answer
  passage_after: This question refers to the following information.

alpaca:
  has: [input]
  question: [instruction, input]
  answer: output

inference:
  question: [premise, hypothesis]

sentence-pair:
  question: [sentence1, sentence2]

mmlu:
  cells: [".+", ".*", ".*", ".*", ".*", "[A-D]"]
  question: "1"
  choices: ["2", "3", "4", "5"]
  answer: "6"
  passage_after: This question refers to the following information.

mgsm:
  cells: [".+ .+|.{12,}", "-?[0-9][0-9,.]*"]
  question: "1"
  answer: "2"
