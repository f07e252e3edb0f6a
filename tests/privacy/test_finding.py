"""What is a value, which spellings are one value, and what only looks like one. All values here are invented."""

import random

import pytest

from benchmarks.personal_data import KINDS, invent, look_alikes
from ravenry.privacy.method.drawing import Survey
from ravenry.privacy.method.finder import Finder
from ravenry.privacy.method.known import KnownValues, Listed
from ravenry.privacy.method.masking import Masks
from ravenry.privacy.method.mentions import Mention

FINDER = Finder([("staff", r"badge (?P<value>É-\d{4})\b")])
KEY = "demo_wqfqvwgm5yjv5d7k"
PEM_LINES = "MIIEvQ7badAN9gkqhkiG9w0BAQEFAASCBKcw", "ggSjAgEAAoIBAQC7VJTUt9Us8cKjMzEfYyjiWA=="


def found(text):
    data = text.encode()
    return [(own.kind, data[own.start : own.end].decode()) for own in FINDER.find(data) if own.is_sure]


def copies(value, text):
    listed, data = Listed.of(1, value, FINDER), text.encode()
    known = KnownValues({listed.value: listed.kind}, {value: listed.value} if listed.kind == "listed" else {})
    return len(known.find(data, FINDER.find(data)))


@pytest.mark.parametrize(
    ("kind", "frame", "value"),
    [
        ("email", "mailto:{}.She wrote", "sean.o'brien@example.org"),
        ("email", r'b"to\n{}"', "alma@example.org"),
        ("email", "请联系{}或", "zoë_1@mail.example.co.uk"),
        ("phone", "Suite 5, {} 24 hours", "922-555-0149"),
        ("phone", "é {}x12", "(922)\u00a0555\u20130149"),
        ("phone", "at {} 24 hours a day", "+44 20 7946 0958"),
        ("phone", "au {}.", "01 99 00 12 34"),
        ("phone", "rated 4.5 {}", "(922) 555-0149"),
        ("phone", "Tel. {}", "030/901820"),
        ("phone", "Call me on {} now", "9225550149"),
        ("phone", "电话{}。", "０３－１２３４－５６７８"),
        ("card", "{} 12/25", "4111 1111 1111 1111"),
        ("card", "1,{},x", "378282246310005"),
        ("iban", "to {} and then", "BE68 5390 0754 7034"),
        ("ip", "http://{}:8080/", "10.4.7.19"),
        ("ip", "port 1024 {}", "2001:db8::8a2e:7334"),
        ("email", "room 1024 {}", "5550149@example.org"),
        ("ip", "addr:{}.", "2001:db8::8a2e:7334"),
        ("key", "The API key for Alma is {}.", KEY),
        ("key", '{{"api_key": "{}"}}', "bbf188311f3cc0fc281bbab2f03e8391"),
        ("key", 'SECRET_KEY: str = "{}"', KEY),
        ("key", r"{{\"apiKey\": \"{}\"}}", KEY),
        ("key", "DB_PASS={}", "Zx81kq0Lp2"),
        ("key", "SECRET_KEY_BASE={}", KEY),
        ("key", "redis://:{}@db.test:6379", "s3cr3tPw9x"),
        ("phone", "Tel: {}", "+49 (0)30 / 23125-678"),
        ("phone", "contact_number: {}", "9225550149"),
        ("key", "<apiKey>{}</apiKey>", KEY),
        ("email", "&lt;{}&gt;", "alma&#64;example.org"),
        ("key", "use {} there", "AKIAIOSFODNN7EXAMPLE"),
        ("key", "postgres://bob:{}@db.example.org/x", "s3cr3tPw9x"),
        ("key", "Password: {}.", "Tr0ub4dor&x"),
        ("key", "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", "\n".join(PEM_LINES)),
        ("staff", "é badge {}", "É-1234"),
    ],
)
def test_a_value_is_found_whole(kind, frame, value):
    assert found(frame.format(value)) == [(kind, value)]


def test_neighbours_are_told_apart():
    assert [len(found(f"922-555-0149{gap}369-555-0160")) for gap in " /,\n"] == [2] * 4
    assert len(found("+44 20 7946 0958/369-555-0160 / +1 922 555 0149 / 24")) == 3
    assert len(found("BE68 5390 0754 7034 BE71 0961 2345 6769")) == 2


def test_what_only_looks_like_a_value():
    code = (
        "x@self.weight; icon@2x.png; git@github.com:a/b; pkg@1.2.3; cache_key = 'd41d8cd98f00b204e9800998ecf8427e'",
        "api_key = os.environ_get_default_value; token = 'YOUR_API_TOKEN_GOES_HERE_1'; key = contextualizedname",
        "127.0.0.1 0.0.0.0 192.168.1.1 255.255.255.0 1.2.3.4 x[2000::2] 2015/02/03 11-22-33 y = +0.123456789012",
        "100 250 300 4000 5000; 4111 1111 1111 1112; DE00 9999 9999 0532 0130 00; 01 02 03 04 05 06",
        "ratio 1.521 032 2053 e-3; doi.org/10.1111/0081-1750.00098; open(name, pwd, force_zip64=force_zip64)",
    )
    rng = random.Random(0)
    assert [text for text in (*code, *(own for _ in range(100) for own in look_alikes(rng))) if found(text)] == []


@pytest.mark.parametrize("kind", KINDS)
def test_every_spelling_is_a_copy(kind):
    rng = random.Random(1)
    for value in (invent(rng, kind) for _ in range(20)):
        assert copies(value.spellings[0], "; and ".join(value.spellings)) == len(value.spellings), value


@pytest.mark.parametrize(
    ("value", "text", "count"),
    [
        ("alma@example.org", "x.alma@example.org alma@example.org.uk salma@example.org", 0),
        ("922-555-0149", "922-555-01490 31-922-555-0149 792255501491 0.9225550149 ab9225550149", 0),
        ("+44 20 7946 0958", "+49 20 7946 0958; (207) 946-0958", 0),
        ("4111 1111 1111 1111", "4111 1111 1111 1111 2222", 0),
        ("203.0.113.7", "203.0.113.77 1.203.0.113.7", 0),
        (KEY, f"{KEY}x x{KEY} {KEY}-2 a_{KEY}", 0),
        (KEY, f'"\\n{KEY}" _{KEY}_ /{KEY}/ 密{KEY}钥', 4),
        ("Zoë O'Neil", "ZOË O’NEIL, zoë\no'neil and Zoë O'Neill", 2),
        (
            "a_b@example.org",
            r"a\_b@example.org a_b＠example.org \u003ca_b\u0040example.org\u003e ?to=a_b%2540example.org",
            4,
        ),
        ("a_b@example.org", "&#97;_b&#x40;example&#46;org &lt;a_b&commat;example.org&gt; a_b@\u200bexample.org", 3),
        (
            "922-555-0149",
            "%2B1%20%28922%29%20555-0149, %28922%29+555-0149, 922&nbsp;555&#8209;0149, （９２２）５５５－０１４９",
            4,
        ),
        ("+44 20 7946 0958", r"011 44 20 7946 0958, \u002B44\u00a020\u00a07946\u00a00958", 2),
        ("4111 1111 1111 1111", "c=4111+1111+1111+1111&d=4111%201111%201111%201111, 4111 - 1111 - 1111 - 1111", 3),
        ("BE68539007547034", "BE68\u202f5390\u202f0754\u202f7034, BE68&nbsp;5390&nbsp;0754&nbsp;7034", 2),
        ("2001:db8::8a2e:7334", "?ip=2001%3Adb8%3A%3A8a2e%3A7334", 1),
        ("Zoë O'Neil", r"Zo&euml; O&#39;Neil, Zo%C3%AB%20O%27Neil, Zo\u00eb O\u2019Neil", 3),
        ("123-45-6789", "123 45 6789, 123456789 and 123-45-6789", 3),
    ],
)
def test_copies_of_a_listed_value(value, text, count):
    assert copies(value, text) == count


def test_the_text_around_a_value_holds_no_part_of_another():
    listed = [Listed.of(1, "purple walrus ledger", FINDER)]
    masks = Masks(FINDER, listed, {KEY: "key"}, reveal=False)
    text = f"Alma Quill (alma.quill@example.org, alma.qui@exa, x{KEY}, 555 01, purple walrus) has 922-555-0149 now"
    data = text.encode()
    mentions = FINDER.find(data)
    before, after = masks.around(data, mentions, mentions[-1].start, mentions[-1].end)
    assert (before, after) == ("••• ••• ([email], ••• •••, ••• ••• ••• •••) has ", " now")
    for most in range(1, len(data)):
        shown = masks.around(data, mentions, mentions[-1].start, mentions[-1].end, most)[0]
        assert not any(part in shown.lower() for part in ("lma", "uill", "qui", "wqf", "5d7k", "rple", "lrus", "exa"))


def test_a_name_loses_its_values_and_nothing_else():
    masks = Masks(FINDER, (), {"+19225550149": "phone", "alma.quill@example.org": "email"}, reveal=False)
    names = ["user_922-555-0149_a", "mail/bo@example.org.txt", "alma.quill-2", "crm0-0", "9f8e7d6c5b4a39281706"]
    assert masks.name(names) == ["user_[phone]_a", "mail/[email].txt", "[email]-2", *names[3:]]


def test_the_draw_does_not_depend_on_the_tasks_and_its_weights_undo_the_bands():
    mentions = [Mention(0, 0, "key", f"k{n}") for n in range(4000) for _ in range(12 if n % 10 == 0 else 1)]
    random.Random(0).shuffle(mentions)

    def surveyed(tasks):
        surveys = [Survey(500, 0) for _ in range(tasks)]
        for number, start in enumerate(range(0, len(mentions), 300)):
            surveys[number % tasks].add(mentions[start : start + 300])
        return Survey.merged([Survey.merged([own]) for own in surveys])

    drawn = surveyed(1).draw(60, lambda value: False)
    assert drawn == surveyed(7).draw(60, lambda value: False) and not surveyed(7).is_complete
    assert surveyed(7).distinct()["key"] == pytest.approx(4000, rel=0.15)
    repeated = [own.weight for value, own in drawn.items() if value.endswith("0")]
    assert len(repeated) == 30 and sum(repeated) == pytest.approx(400, rel=0.3)
