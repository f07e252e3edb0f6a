"""The graders on replies in the styles of chat and reasoning models."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from ravenry.facts.method.grading.rules import grade
from ravenry.facts.method.grading.verdicts import Asked
from tests.facts.test_rules import CHOICE, CITY, SEVERAL, TRUE, YEAR, cases, misgraded, short

AUTHOR = short("Mary Shelley", question="Who wrote Frankenstein?")
DAY = short("1879-03-04T00:00:00Z", question="Ann Rowe was born on [MASK] .")
COLD = short("-40", question="The scales meet at [MASK] degrees.")
SIGNS = Asked("multi_choices", "The charge is [MASK] .", ["1", "-1", "2", "-2"], ["-1"])

RIGHT = cases(
    (
        TRUE,
        "It would be wrong to say Paris.\n\n**Verdict:** true|False. Wait, no. It is true.|✅ **Correct!** It does.",
    ),
    (TRUE, "Some call this false, but the statement is accurate.|I'm not sure, but I think it's true."),
    (TRUE, 'True, though I cannot be certain.|{"note": "not wrong", "answer": true}|<answer>yes</answer>'),
    (TRUE, "Is it false? The river passes the city. Therefore, correct.|I can't verify it, but it is probably true."),
    (TRUE, "Incorrect... actually, scratch that: correct.|**Answer**\nTrue\n\n**Why**\nThe rest is false."),
    (TRUE, "Step 1: it is false that it avoids Austria.\nStep 2: Vienna is on it.\nFinal answer: correct"),
    (CHOICE, "Madrid\n\nSeville has the Alcázar, and Turin is in Italy.|Madrid — Seville has other museums."),
    (CHOICE, "**C) Madrid**\n\nTurin and Porto are abroad.|C. Seville is only a regional capital.|**C**"),
    (CHOICE, "Turin and Porto are abroad, and Seville is too far south. That leaves Madrid.|Option C is correct."),
    (CHOICE, "A) Seville - no\nB) Turin - no\nC) Madrid - yes\nD) Porto - no\n\nThe correct option is C."),
    (CHOICE, "Seville? No. Turin? No. It must be Madrid.|I would go with Madrid, since Seville is smaller."),
    (CHOICE, "Seville. Sorry, I meant Madrid.|Porto... no wait, Madrid.|Madrid. Actually, Seville has a branch."),
    (CHOICE, "While Seville is a fine city, the Prado is in Madrid.|The Prado is in Madrid. Seville has the Alcázar."),
    (CHOICE, 'The answer is C. Seville is in Andalusia.|```json\n{"answer": "C"}\n```|(C) Madrid; Turin is Italian.'),
    (CHOICE, "Many people guess Seville, but it's Madrid.|Madrid (Seville and Porto have no such museum)."),
    (CHOICE, "I don't know for sure. If I had to guess: Madrid.|Between Seville and Madrid, I'd say Madrid."),
    (CHOICE, "Seville has the Alcázar and many other sights. The museum stands in **Madrid**, near the park."),
    (CITY, "Certainly! Kafka was born in Prague.|Great question! It was Prague. Hope that helps!"),
    (
        CITY,
        "**Franz Kafka**, the novelist, was born on **3 July 1883** in Prague.|He was born in Czechia. It was Prague.",
    ),
    (CITY, "Although he died near Vienna, he was born in Prague.|Brno. Correction: Prague.|Answer:\n\n- Prague"),
    (CITY, "I don't have a source at hand, but he was born in Prague.|I'm not sure, but probably Prague."),
    (CITY, "Kafka wrote in German. He lived in Berlin for a year.\n\nPrague|I can't be certain, but maybe Prague?"),
    (CITY, "He was born in the Old Town of Prague.|Sure!\nQuestion: Franz Kafka was born in [MASK] .\nAnswer: Prague"),
    (AUTHOR, "Percy Shelley wrote the preface, but Frankenstein was written by Mary Shelley."),
    (AUTHOR, "It is often credited to Percy Shelley. The author is Mary Shelley."),
    (SEVERAL, "Answer:\n- Argentina\n- Peru|Chile borders Argentina. It also borders Peru.|**Argentina**, **Peru**"),
    (SEVERAL, "Chile borders three countries:\n\n1. **Argentina** to the east\n2. **Peru** to the north"),
    (YEAR, "He died in 1924. He was born in 1883.|1884. Hmm, wait, 1883.|\\boxed{1883}|1883-07-03"),
    (DAY, "4 March 1879|March 4th, 1879|the 4th of March, 1879|Mar. 4, 1879|4.3.1879|3/4/1879|1879/03/04"),
    (short("March 1879"), "14 March 1879|1879-03"),
    (COLD, "-40|−40 °C|minus forty|It is -40.0 degrees.|negative 40"),
    (short("12"), "twelve|12.00|There are twelve.|+12"),
    (short("seven"), "7"),
    (short("2500000"), "2.5 million|2,500,000"),
    (short("Catch-22"), "Catch 22"),
    (SIGNS, "-1|The charge is −1.|B"),
)
WRONG = cases(
    (TRUE, "True. Actually, no: it is false.|It is true that both are in Europe.\n\nAnswer: **False**"),
    (TRUE, "I'm not certain, but I believe this is incorrect.|[THINK]true[/THINK]No"),
    (CHOICE, "Madrid. Wait, that's wrong. It is Seville.|Madrid is a capital.\n\n\\boxed{A}|**Turin**. Madrid is big."),
    (CITY, "I'm not sure, but I think it was Brno.|He was born in Brno and moved to Prague.|~~Prague~~ Brno"),
    (CITY, "Prague. On second thought, Brno.|He loved Prague. Answer: Brno|Brno\nQ: Where is Prague?"),
    (CITY, "It was Brno, after years near Prague.|Brno. Prague is where he worked.|Answer: Prague or Brno"),
    (YEAR, "He was born in 1881. His family moved in 1883."),
    (DAY, "14 March 1879|4 March 1897|3 April 1879"),
    (COLD, "40|+40|forty|-4"),
    (short("40"), "-40|minus 40"),
    (short("1"), "It is one of the 5."),
    (SIGNS, "1|-2"),
)
UNDECIDED = cases(
    (CITY, "I don't know where he was born. You could try Wikipedia.|It might be Prague or Brno; I don't know."),
    (CITY, "Prague is one option.\n\nFinal answer: unknown|I have no information on that. Good luck!"),
    (CITY, "I'm sorry, I can't answer. Please consult Britannica.|I'm not sure. Perhaps ask a Kafka scholar."),
    (TRUE, "It could be true. It could be false. I don't know.|I cannot confirm that this is true."),
    (CHOICE, "I don't know. Madrid and Seville are both possible."),
)


def test_the_committed_answer_is_graded():
    assert misgraded(RIGHT, "correct") == []
    assert misgraded(WRONG, "incorrect") == []
    assert misgraded(UNDECIDED, "abstain") == []


@pytest.mark.parametrize(
    ("asked", "reply", "rule", "unsettled"),
    [
        (CITY, "He loved Prague. Answer: Brno", "other_answer", False),
        (CITY, "He was born in Brno and moved to Prague.", "mentioned_beside", True),
        (DAY, "1879", "partly_named", True),
        (short("John Adams"), "John Quincy Adams", "middle_name", True),
        (AUTHOR, "Shelley", "partly_named", True),
        (short("controls the flow of water"), "It is a valve that shuts the pipe.", "other_words", True),
        (CHOICE, "Seville has museums, and so has Madrid in plenty.", "several_choices", True),
        (TRUE, "The river passes that city.", "no_verdict", True),
        (TRUE, "Vienna lies on the Danube.", "restated", True),
        (TRUE, "Budapest and Vienna lie on the Danube.", "no_verdict", True),
        (TRUE, "Some say that Vienna lies on the Danube.", "no_verdict", True),
        (TRUE, TRUE.question, "no_verdict", True),
        (CITY, "Brno", "answer_absent", False),
    ],
)
def test_a_presumption_is_marked_as_unsettled(asked, reply, rule, unsettled):
    verdict = grade(asked, reply)
    assert (verdict.rule, verdict.unsettled) == (rule, unsettled)


def graded(path):
    rows = map(json.loads, path.read_text().splitlines())
    return [(row, grade(Asked(*(row[name] for name in Asked._fields)), row["predicted"])) for row in rows]


def test_the_shared_cases(reference):
    folder = reference.parent / "cases"
    results = [
        one
        for path in (*folder.glob("grade_*/*"), *folder.glob("chat_replies/*"), *folder.glob("grading/[!u]*"))
        for one in graded(path)
    ]
    assert len(results) >= 105
    assert [row["predicted"] for row, got in results if got.verdict != row["right_verdict"]] == []


def test_what_is_settled_of_small_models_replies_is_as_it_was_model_labelled():
    settled = [one for one in graded(Path(__file__).with_name("real_replies.jsonl")) if not one[1].unsettled]
    assert len(settled) > 250 and sum(got.verdict != row["right_verdict"] for row, got in settled) <= 5


def test_the_published_agreement_with_people(reference):
    ours, theirs = [], []
    for asked in json.loads((reference / "facts" / "evouna_nq.json").read_text())[1::2]:
        answers = [own.strip() for own in str(asked["golden_answer"]).split("/") if own.strip()]
        for system in ("fid", "gpt35", "chatgpt", "gpt4", "newbing") if answers and not asked["improper"] else ():
            reply, accepted = asked[f"answer_{system}"], asked[f"judge_{system}"]
            if isinstance(reply, str) and isinstance(accepted, bool):
                verdict = grade(Asked("single_answer", asked["question"], [], answers[:1], answers[1:]), reply)
                ours.append(verdict.verdict == "correct")
                theirs.append(accepted)
    ours, theirs = np.array(ours), np.array(theirs)
    assert (ours == theirs).mean() >= 0.9 and theirs[ours].mean() >= 0.95 and abs(ours.mean() - theirs.mean()) <= 0.04


def test_a_stated_letter_decides(reference):
    rows = map(json.loads, (reference / "facts" / "mmlu_pro_replies.jsonl").read_text().splitlines())
    stated = [(row, set(re.findall(r"answer is \(([A-J])\)", row["predicted"]))) for row in rows]
    picks = [
        (grade(Asked("multi_choices", row["question"], row["choices"], row["answers"]), row["predicted"]).pick, letters)
        for row, letters in stated
        if len(letters) == 1
    ]
    assert len(picks) > 800 and all({chr(ord("A") + pick)} == letters for pick, letters in picks)
