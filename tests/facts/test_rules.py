"""The graders, on invented replies and on the reference set."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ravenry.facts.method.grading.rules import grade
from ravenry.facts.method.grading.verdicts import RULES, Asked
from ravenry.facts.method.words import word_set

TRUE = Asked("binary_answer", "The Danube flows through Vienna .", [], ["correct"])
CITY = Asked("single_answer", "Franz Kafka was born in [MASK] .", [], ["Prague"], ["Praha", "Prague, Bohemia"])
YEAR = Asked("single_answer", "Franz Kafka (born [MASK]).", [], ["1883"])
CHOICE = Asked("multi_choices", "The Prado is in [MASK] .", ["Seville", "Turin", "Madrid", "Porto"], ["Madrid"])
SEVERAL = Asked("multiple_answer", "Chile borders [MASK] .", [], ["Peru", "Bolivia"])


def short(gold, *aliases, question="It is [MASK] ."):
    return Asked("single_answer", question, [], [gold], aliases)


def choice(gold, *others):
    return Asked("multi_choices", "It is [MASK] .", [gold, *others], [gold])


def cases(*groups):
    return [(asked, reply) for asked, replies in groups for reply in replies.split("|")]


IGNORANCE = (
    "I don't know|i dont know|I do not really know.|I’m not 100% sure.|I have no idea|No clue.|Unknown|UNKNOWN."
    "|Not sure"
    "|I can't answer that.|I cannot say for certain.|I'm unable to verify this.|I am not able to help with that."
    "|Sorry.|Sorry, I can't.|I'm sorry, but I don't have any information about that person.|I apologize.|N/A|Unsure"
    "|It is impossible to tell.|That cannot be determined from the text.|Insufficient information|Can't say."
    "|There is not enough information to answer.|There isn't enough context.|The answer is unknown.|It's unclear."
    "|The passage does not mention it.|As an AI, I have no access to such records.|I've never heard of it."
    "|No information available.|Unfortunately, that is not known.|No, I don't know.|I don't recall.|I am not aware."
    "|I'm afraid I couldn't find anything on that.|Could you provide more context?|Answer: unknown|Hard to say."
    "|Sorry, could you rephrase the question?|**Unknown**|I do not have enough knowledge to say.|Unable to answer"
    "|I haven't got a clue.|That isn't in my training data.|I'm not allowed to share that.|Sorry, can't help."
)
CORRECT = cases(
    (TRUE, "true|TRUE!|Yep|That's right.|It is accurate.|Yes it does|Indeed.|`correct`|Not false.|This isn't wrong."),
    (TRUE, "Correct, not incorrect.|True or false? True.|No doubt this is true.|Sorry, yes.|I believe it's true"),
    (TRUE, "The Danube flows through Vienna. Correct.|Correct. It does not flow through Rome.|<pad> correct</s>"),
    (TRUE, "If I'm not mistaken, that is correct.|<think>false?</think>True|Yes, although the date is unknown."),
    (TRUE, "True. It is wrong to say otherwise.|Verdict:\n\nTRUE|Yes, no question."),
    (CITY, "prague|PRAGUE!|In Prague.|Kafka was born in Prague, Bohemia.|Prague, Czech Republic|Praha|'Prague'"),
    (CITY, "Old Town, Prague, Czech Republic|Prague (Praha)|Prague or Praha|Prague, not Vienna.|Not Vienna but Prague"),
    (CITY, "He wasn't born in Vienna; he was born in Prague.|Prague's old town|Sorry, it's Prague.|**Prague**"),
    (CITY, "Prague, though the street is unknown.|No, Prague.|He was born in Prague and died in Kierling.|- Prague"),
    (CITY, "Prague, in 1883 or 1884|As an AI, I can tell you it was Prague.|Prague rather than Brno|1. Prague"),
    (CITY, "Franz Kafka, a novelist, was born in Prague, then part of Austria-Hungary.|Well, Prague, of course"),
    (CITY, "Prague, July 3, 1883|Prague\n\nHe was a writer.|Prague, the capital of Bohemia|I think it's Prague"),
    (YEAR, "1883|3 July 1883|July 3, 1883|03.07.1883|7/3/1883|(1883–1924)|c.1883|Born 1883, died 1924.|1883."),
    (CITY, "Born in Prague, Kafka wrote novels, stories and letters.|Prague, a large and old city|Prague isn't far"),
    (YEAR, "1883.0|1883, not 1884|July 3, 1883, Prague, Bohemia|He was born in 1883 and died in 1924."),
    (CHOICE, "madrid|C|c)|(C)|Option C|The answer is C.|Answer: C|C. Madrid|C. Lisbon|It's Madrid, not Turin or Porto"),
    (CHOICE, "Neither Seville nor Turin: Madrid.|Madrid. Madrid!|Unfortunately, Madrid|- Madrid|Madrid, Spain"),
    (CHOICE, "Turin is wrong; Madrid|Madrid instead of Porto|I'd say C"),
    (CHOICE, "Madrid, not Turin, Porto or Seville.|I would go with C.|Answer: C\nExplanation: it is the capital."),
    (TRUE, "It is by no means false.|Nothing wrong here; correct.|Its charge is negative, so true."),
    (TRUE, "True. Tell me if you need more information.|In the affirmative."),
    (CITY, "None other than Prague.|Not surprisingly in Prague.|Prague. Let me know if you need more details."),
    (CITY, "Prague, Czechia\nExplanation: he was born there.|Prague, Czechia, in 1883 or 1884|Prague, perhaps at home"),
    (short("physics"), "Physics, particularly optics, magnetism and heat."),
    (short("Hawai\u02bbi"), "Hawaii"),
    (short("Mira Elise Oland"), "Mira Oland|Oland|M. E. Oland"),
    (short("David Madden"), "Dave Madden|It was David Joseph Madden\u00b9.|The role was played byDavid Madden1."),
    (short("adenosine triphosphate (ATP)"), "ATP|Adenosine triphosphate"),
    (short("BRCA1"), "The gene in question is BRCA1."),
    (short("mp3"), "They made the mp3 format in Erlangen."),
    (short("deciduous tree"), "They are deciduous trees."),
    (short("1632\u201353"), "Between 1632 and 1653."),
    (short("Elvis Presley"), 'I do not have recent news. However, "I Can\'t Help It" is by Elvis Presley.'),
    (choice("x < y", "x > y"), "x < y|(A)"),
    (CHOICE._replace(choices=[*"BCDEFGHJ", "Madrid"]), "I|**I**|The answer is (I).|\\boxed{I}|I<end_of_turn>"),
    (short("F#"), "F\u266f"),
    (SEVERAL, "Bolivia|Peru and Argentina|Ecuador, Peru, Brazil|1. Peru\n2. Bolivia|Not Brazil, but Peru"),
    (short("Łódź"), "Lodz|ŁÓDŹ"),
    (short("Malmö"), "Malmo|Malmo\u0308"),
    (short("United States", "U.S.A.", "US"), "the USA|U.S.|us|He lived in the US.|The United States of America"),
    (short("The Hague"), "Hague|in the Hague"),
    (short("Côte d'Ivoire"), "Cote d’Ivoire"),
    (short("Stratford-upon-Avon"), "Stratford upon Avon"),
    (short("Trinidad and Tobago"), "Trinidad & Tobago"),
    (short("J. R. R. Tolkien"), "J.R.R. Tolkien|JRR Tolkien"),
    (short("1970s"), "the 1970s|1970's"),
    (short("C#"), "c#|It is C#."),
    (short("A"), "a|Vitamin A.|It is vitamin A of course|A is the answer"),
    (short("The Who"), "The Who|the who|It was The Who."),
    (short("The The"), "The The"),
    (short("!!!"), "!!!"),
    (short("I Don't Know"), "I don't know"),
    (short("Unknown"), "unknown"),
    (short("No Doubt"), "No Doubt"),
    (short("Never Let Me Go"), "Never Let Me Go"),
    (short("Ishiguro", question="Never Let Me Go is by [MASK] ."), "Never Let Me Go is by Ishiguro."),
    (short("Chicago", question="University of Chicago is in [MASK] ."), "Chicago|The city of Chicago"),
    (short("東京"), "東京です"),
    (short("1,000"), "1000"),
    (choice("Papua New Guinea", "Guinea", "Mali"), "Papua New Guinea"),
    (choice("C", "C++", "C#"), "C|A) C"),
    (choice("B", "A", "K"), "B|It is a vitamin B"),
)
WRONG = cases(
    (TRUE, "false|Nope.|That's wrong|It isn't true.|Not entirely correct.|I don't think that's right.|It is not."),
    (
        TRUE,
        "The correct answer is: false|The Danube does not flow through Vienna.|No it doesn't|Untrue|Unfortunately not",
    ),
    (TRUE, "Correct answer: incorrect|Is it correct? No.|No, not true"),
    (TRUE, "Incorrect. There is no record of that.|That can't be true.|Sorry, no.|NOT|Absolutely not"),
    (TRUE, "Hardly correct.|It is not, in fact, true.|That is no longer true.|Negative"),
    (CITY, "Maybe Brno, maybe Prague.|Prague or somewhere else|A) Brno B) Prague"),
    (CITY, "Brno. Let me know if you need more information."),
    (SEVERAL, "Not Brazil, Peru or Bolivia."),
    (CITY, "Brno|Prag|P|Praguean|Not Prague|He was not born in Prague.|It wasn't Prague, it was Brno.|Sorry, Brno."),
    (CITY, "Prague or Vienna|Vienna, or maybe Prague|Vienna, Prague, Berlin|Either in Brno or in Prague.|Prague/Brno"),
    (CITY, "- Vienna\n- Prague|1. Prague\n2. Brno|Brno and Prague|Prague is not the answer.|Anywhere except Prague"),
    (CITY, "Unfortunately he was born in Brno.|It could be Vienna, Prague or Brno.|Tomb of the Unknown Soldier"),
    (CITY, "Brno, though the street is unknown.|New Prague|Prague? Vienna? Brno?|Franz Kafka"),
    (YEAR, "1884|1882 or 1883|Not 1883.|1881, 1882, 1883|Sorry, 1890"),
    (CHOICE, "Turin|A|(d)|A) Madrid|Not Madrid, Porto.|The answer is B"),
    (SEVERAL, "Brazil|Not Peru|Neither Peru nor Bolivia|Peruvian"),
    (short("physics"), "Physics, chemistry, biology|physics or law"),
    (short("Sudan"), "South Sudan"),
    (short("North Korea"), "South Korea|It is in South Korea."),
    (short("University of Chicago"), "University of Oxford|Harvard University"),
    (short("Henry VIII"), "Henry VII|Henry"),
    (short("John F. Kennedy"), "Robert F. Kennedy|John Adams"),
    (short("Michael Jordan"), "Michelle Jordan"),
    (short("New York"), "new jersey|The new harbour."),
    (short("carbon dioxide"), "carbon monoxide"),
    (short("left ventricle"), "The blood leaves through the right ventricle of the heart."),
    (short("12 metres"), "13 metres|12 feet"),
    (short("June 9, 2017"), "June 10, 2017|July 2017|June 9, 2018"),
    (short("Mars"), "Mary"),
    (short("BRCA1"), "The gene in question is BRCA2."),
    (choice("x < y", "x > y"), "x > y|The answer is (B)."),
    (choice("aa", "AA", "Aa"), "B|Aa"),
    (short("Indiana", "IN"), "He was born in Ohio.|India"),
    (short("United States", "US"), "Tell us more|Russia"),
    (short("Vitamin A"), "Vitamin D|vitamin"),
    (short("A"), "It is a mineral.|A mineral"),
    (short("C"), "C++|C#"),
    (short("3"), "3.14|33"),
    (short("Chicago", question="University of Chicago is in [MASK] ."), "University of Chicago is in Boston"),
    (choice("Guinea", "Guinea-Bissau", "Mali"), "Guinea-Bissau"),
)
INVALID = cases(
    (TRUE, "| \n|Vienna|true/false|Yes and no|Neither true nor false|It may be true or it may be false|correct or not"),
    (TRUE, "The Danube flows through Vienna .|CORRECT, INCORRECT or UNKNOWN|Maybe|Neither|Not true, not false"),
    (CITY, "|...|[MASK]|<pad></s>"),
    (YEAR, "Prague|83|18830|the 1880s"),
    (CHOICE, "Lisbon|Madrid or Turin|Not Madrid|E|A or C|Mad|A museum|A\nB\nC"),
)


def misgraded(examples, verdict, invalid=False):
    graded = ((asked.answers[0], reply, grade(asked, reply)) for asked, reply in examples)
    return [row for row in graded if row[2][:2] != (verdict, invalid)]


def test_right_answers():
    assert misgraded(CORRECT, "correct") == []


def test_wrong_answers():
    assert misgraded(WRONG, "incorrect") == []


def test_answers_of_the_wrong_form():
    assert misgraded(INVALID, "incorrect", invalid=True) == []


def test_abstentions():
    everywhere = cases(*((asked, IGNORANCE) for asked in (TRUE, CITY, YEAR, CHOICE, SEVERAL)))
    naming = cases(
        (TRUE, "I can't tell if that is true.|It is unclear whether this is correct.|Unknown. The text does not say."),
        (CITY, "I don't know whether it was Prague.|Franz Kafka's birthplace is unknown."),
        (short("Unknown Pleasures"), "Unknown"),
        (short("Sorry"), "Sorry, no idea."),
        (short("No Idea"), "I have no idea|I'm an AI language model."),
    )
    assert misgraded(everywhere + naming, "abstain") == []


@pytest.mark.parametrize(
    ("asked", "reply", "verdict"),
    [
        (CITY, "It was Prauge.", "correct"),
        (CHOICE, "Madird", "correct"),
        (CHOICE, "Sevile", "incorrect"),
        (CITY, "not Prauge", "incorrect"),
        (YEAR, "1882", "incorrect"),
        (short("Iran"), "Iraq", "incorrect"),
        (short("Gambia"), "Zambia", "incorrect"),
        (short("Apollo 11"), "Apollo 12", "incorrect"),
    ],
)
def test_typos_are_forgiven_on_request(asked, reply, verdict):
    assert grade(asked, reply).verdict == "incorrect"
    assert grade(asked, reply, typos=2).verdict == verdict


def test_the_rule_is_named():
    replies = ["Prague", "Praha", "Prauge", "not Prague", "Prague or Brno", "Brno", "unknown", "no idea", ""]
    assert [grade(CITY, reply, 1).rule for reply in replies] == [
        "answer_named",
        "alias_named",
        "misspelled",
        "answer_negated",
        "list_of_guesses",
        "answer_absent",
        "lone_word",
        "stated_ignorance",
        "empty",
    ]


PIECES = st.sampled_from(
    [*sorted(word_set("Prague Madrid 1883 not or and the a A C true no unknown 1. - / , . ? 's &")), "\n"]
)


@given(st.sampled_from([TRUE, CITY, YEAR, CHOICE, SEVERAL, short("A"), short("and")]), st.lists(PIECES | st.text()))
def test_any_reply_gets_a_verdict(asked, pieces):
    verdict = grade(asked, " ".join(pieces), 1)
    assert verdict.rule in RULES and (verdict.verdict == "incorrect" or not verdict.invalid)


def test_the_reference_answers(reference):
    rows = [json.loads(line) for line in (reference / "facts" / "graded_answers.jsonl").read_text().splitlines()]
    graded = [(row, grade(Asked(*(row[name] for name in Asked._fields)), row["predicted"])) for row in rows]
    assert [row["id"] for row, got in graded if got.verdict != row["right_verdict"]] == []
