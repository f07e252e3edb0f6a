# How APIs, chat apps and evaluation tools store a model's answers. A row is read by the first layout that fits it,
# and otherwise by the usual names of its columns.
#
# has:      paths that must have a value
# answers:  paths of the answers; * stands for each item of a list, and each item is a sample of its own
# form:     what an answer is, if not a text, a turn or a conversation: `parts` of one turn, successive `turns`, or a
#           `tree` of turns
# prompt, id, model:  paths, of which the first that has a value counts; by default, the usual columns
# models:   the path of each answer's model, in the order of `answers`
# may_fail: a row without an answer is a failed request
# repeats:  the log has an answer again for each way in which it was scored
# history:  the model's earlier turns in the prompt's columns are answers too

answers:
  openai-batch-chat:
    has: [custom_id, response.body.choices.0.message]
    answers: [response.body.choices.*.message]
    model: [response.body.model]
  openai-batch-completions:
    has: [custom_id, response.body.choices]
    answers: [response.body.choices.*.text]
    model: [response.body.model]
  openai-batch-responses:
    has: [custom_id, response.body.output]
    answers: [response.body.output]
    form: parts
    model: [response.body.model]
  openai-batch-failure:
    has: [custom_id, response.status_code]
    answers: [response.body.choices]
    may_fail: true
  anthropic-batch:
    has: [custom_id, result.type]
    answers: [result.message]
    model: [result.message.model]
    may_fail: true
  gemini-batch:
    has: [response.candidates]
    answers: [response.candidates.*.content]
    prompt: [request.contents]
    id: [key]
    model: [response.modelVersion]
    may_fail: true
  openai-chat-completion:
    has: [choices.0.message]
    answers: [choices.*.message]
  openai-chat-completion-with-request:
    has: [response.choices.0.message]
    answers: [response.choices.*.message]
    prompt: [request.messages]
    model: [response.model]
  openai-completion:
    has: [object, choices.0.text]
    answers: [choices.*.text]

  chatgpt-export:
    has: [mapping]
    answers: [mapping]
    form: tree
    model: [default_model_slug]

  mt-bench:  # and Arena-Hard's first version
    has: [question_id, choices.0.turns]
    answers: [choices.*.turns]
    form: turns
    id: [question_id]
    model: [model_id]
  lm-evaluation-harness:
    has: [doc_id, resps]
    answers: [resps.*.*]
    prompt: [arguments.gen_args_0.arg_0, arguments.0.0]
    repeats: true
  lighteval:
    has: [doc.query, model_response.text]
    answers: [model_response.text.*]
    prompt: [model_response.input, doc.query]
    id: [doc.id]

  preference-pairs:
    has: [chosen, rejected]
    answers: [chosen, rejected]
    history: true
  arena-conversations:
    has: [conversation_a, conversation_b]
    answers: [conversation_a, conversation_b]
    models: [model_a, model_b]
  arena-responses:
    has: [response_a, response_b]
    answers: [response_a, response_b]
    models: [model_a, model_b]

# Files of prompts. Every path in `prompt` adds to it, and `later` has the user's next turns.
requests:
  openai-batch:
    has: [custom_id, body]
    prompt: [body.instructions, body.messages, body.input, body.prompt]
  anthropic-batch:
    has: [custom_id, params.messages]
    prompt: [params.system, params.messages]
  gemini-batch:
    has: [request.contents]
    prompt: [request.system_instruction, request.contents]
    id: [key]
  mt-bench:
    has: [question_id, turns]
    prompt: [turns.0]
    later: "turns.1:"
    id: [question_id]
  chat:
    has: [messages.0]
    prompt: [system, messages]
