import base64
import json
import string
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Raw

from appduct.core import redaction
from appduct.core.redaction import Redactor

REDACTOR = Redactor(["cardPin", "ssn"])
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2lnbmF0dXJl"
BASIC = base64.b64encode(b"ada:hunter2").decode()

# What is between « and » must go, and nothing else.
JSON_EXAMPLES = [
    # FastAPI
    '{"detail":[{"type":"string_too_short","loc":["body","password"],"msg":"String should have at least 12 '
    'characters","input":"«hunter2!»","ctx":{"min_length":12}},{"type":"missing","loc":["body","age"],"msg":'
    '"Field required","input":{"email":"a@b.c","password":"«hunter2!»"}},{"type":"int_parsing","loc":["body",'
    '"tokens",0],"msg":"Bad }","input":"«z}z»"},{"loc":["body","session","title"],"input":"kept"}]}',
    # express-validator, Joi, Zod and class-validator
    '[{"type":"field","value":"«hunter2!»","msg":"Invalid value","path":"password","location":"body"},'
    '{"type":"field","value":"x","msg":"Invalid value","path":"email","location":"body"}]',
    '[{"message":"\\"password\\" with value \\"«hunter2!»\\" fails to match","path":["password"],'
    '"context":{"regex":{},"value":"«hunter2!»","label":"password","key":"password"}}]',
    '[{"origin":"string","code":"too_small","path":["password"],"message":"Too small","input":"«hunter2!»"}]',
    '[{"target":{"password":"«hunter2!»"},"value":"«hunter2!»","property":"password","children":[]}]',
    '[{"op":"replace","path":"/user/apiKey","value":"«k»"},{"path":"password","value":null}]',
    '["Host","shop","Cookie","«sid=abc; a=b»","x-api-key","«dev»","Authorization","«Token abc»","A","b"]',
    # Django, Django REST framework, Rails and Zod
    '{"password":["This password is too common.","This password is entirely numeric."]}',
    '{"password": [{"message": "This password is too common.", "code": "password_too_common"}]}',
    '{"password":["can\'t be blank","is too short (minimum is 6 characters)"],"token":"Token is required"}',
    '{"password":{"_errors":["Too small: expected string to have >=12 characters"]}}',
    '{"allowed":["Content-Type","Authorization","X-Requested-With"],"a":"[token","b":1}',
]
EXAMPLES = [
    "Authorization: Bearer «abc.def» sent",
    f"authorization: Basic «{BASIC}»\nhost: shop",
    "Authorization: «SSWS 00abc» sent",
    "Authorization: «a1b2c3» sent",
    'Proxy-Authorization: Digest «username="ada", response="6629fae4"» sent',
    "Authorization: AWS4-HMAC-SHA256 «Credential=AK/2027, SignedHeaders=host;date, Signature=fe5f» sent",
    'Authorization: Digest «username=»"ad\npassword="«a b»"',
    "X-Api-Key: «k-123» Accept: */*",
    "Cookie: «sid=abc; theme=dark» (retrying)",
    "set-cookie: «a=1; Expires=Wed, 21 Oct 2027 07:28:00 GMT; HttpOnly, b=2; Path=/» done",
    f"sent Bearer «abc123» and Basic «{BASIC}» twice",
    "?h=Bearer%20«abc123»&page=2",
    f"user «{JWT}» signed in",
    f"/callback/«{JWT}»/next",
    f'"line\\n«{JWT}»"',
    "cut «eyJhbGciOiJIUzI1NiJ9.eyJzdW»…",
    "https://«ada:hunter2»@shop.test/cart?page=2",
    "git clone https://«t0ken»@example.test/a.git",
    "postgres://«ada:p/s#w?d»@db:5432/shop",
    "redis://«:p@ss»@db/0",
    '"https:\\/\\/«ada:hunter2»@shop.test\\/cart"',
    "?next=https%3A%2F%2F«ada%3Ahunter2»%40shop.test%2Fcart",
    "https://«ada:hunt»",
    "https://«ada:1234…»",
    "GET /api?access_token=«abc»&page=2&apiKey=«def» 200 (12 ms)",
    "/cb?code=«abc»&state=1&key=«k»&X-Amz-Signature=«f00»",
    "/#appduct=«AgR_AAAB»",
    "/login?user%5Bpassword%5D=«abc»&user%5Bname%5D=ada",
    "/go?next=%2Fa%3Ftoken%3D«abc»%26page%3D2",
    '{"user":"ada","password":"«a \\"b\\" c»","n":1}',
    '{"password":"«ends in \\\\»","n":1}',
    '{"body":"{\\"token\\":\\"«a b»\\",\\"n\\":1}"}',
    '{"body":"{\\"token\\":\\"«cut…»","status":500}',
    '{"url":"/a?token=«abc»","n":1}',
    '{"secret": «12345», "n": 1}',
    '{\n  "password":\n    "«a b»",\n  "n": 1\n}',
    '{"credentials":«{"a":"}","b":[1]}»,"n":1}',
    '{"password":"«cut off here…»',
    '{"tokens":«["a","cut»',
    "{ user: 'ada', password: '«a b»', apiKey: `«k»`, auth: { pass: '«p»' } }",
    "Map(1) { 'token' => '«abc»' }",
    "{ token: \x1b[32m'«abc»'\x1b[39m }",
    "{'password': b'«a b»', 'n': 1}",
    "User(name='ada', password=«SecretStr('a b')», n=1)",
    "get(url, auth=«('ada', 'hunter2')», timeout=3)",
    "[(b'cookie', b'«a=b»'), ('accept', '*/*')]",
    '[{"name":"Authorization","value":"«abc»"}]',
    "user=ada password=«p&ss;w,o'rd» n=1",
    'level=info client_secret="«a b»" n=1',
    "Login(user=ada, password=«hunter2»)",
    "AWS_SECRET_ACCESS_KEY=«a/b+c=» PHPSESSID=«abc» password_confirmation=«x»",
    "token=«a»,password=«b» token: «password:» «c»",
    'token=«a|password=»"«b c»"',
    "API key: «abc» for ada",
    "psql --password «hunter2» --verbose",
    "['run', '--api-key', '«abc»', '-v']",
    "the token is «8f3a9c1d2e4b5a6978» now",
    "İİ PASSWORD=«é😀» ok",
    "«-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----» loaded",
    "charged with «sk_live_abc123» today",
    "card_pin=«1234» CardPin: «5678» userSsn='«1»' cardPin: «401» cvv=«401»",
    "secret key: «abc» STRIPE_KEY=«abc», {'MAPS_V2_KEY': '«abc»'} sort_key=name",
    '{"passwordRepeat":"«a»","password_again":"«a»","passwordNew":"«a»","tokenString":"«a»","pw":"«a»"}',
    # Werkzeug
    " * Debugger PIN: «123-456-789»",
    " * Debugger pin code: «123-456-789»",
    '"GET /?__debugger__=yes&cmd=pinauth&pin=«123-456-789»&s=«Xy12abCD» HTTP/1.1" 200 -',
    # console.log("password", password)
    "password «hunter2!»",
    "newPassword «swordfish»\nnext line",
    "login ada@shop.test password «P@ssword» remember true",
    "STRIPE_KEY «abc»",
    "otp «123456»",
    "cookie «a=b; c=d»",
    'credentials «{"user":"ada","phrase":"x"}»',
    "password '«a b»'",
    # Node's rawHeaders
    "[\n  'Host',\n  'shop',\n  'Cookie',\n  '«sid=abc; a=b»',\n  'X-Api-Key',\n  '«dev»'\n]",
    "[\n  \x1b[32m'shop'\x1b[39m,\n  \x1b[32m'Cookie'\x1b[39m,\n  \x1b[32m'«a=b»'\x1b[39m\n]",
    # pydantic, as Python prints it
    "{'type': 'string_too_short', 'loc': ('password',), 'msg': 'Too short', 'input': '«hunter2!»'}",
    "2 validation errors for User\npassword\n  String should have at least 12 characters "
    "[type=string_too_short, input_value=«'hunter2!'», input_type=str]\n    For further information visit x\n"
    "age\n  Input should be a valid integer [type=int_parsing, input_value='old', input_type=str]",
    "age\n  Field required [type=missing, input_value={'email': 'aaaa...«ttery staple'}», input_type=dict]",
    # express-validator, as util.inspect prints it, and cut off before the field's name
    "[\n  {\n    type: 'field',\n    value: '«hunter2!»',\n    msg: 'Bad',\n    path: 'password'\n  }\n]",
    '[{"type":"field","value":"«hunter2!»","msg":"Invalid value","path":"passw…',
    "on field 'password': rejected value «[hunter2]»; Path `password` (`«hunter2»`) is shorter",
    "field=password value=«hunter2» field=email value=ada",
    # What only looks like a message or a reason
    '{"password":"«you must be joking»","passphrase":«["correct horse battery staple"]»}',
    '{"token":«["Invalid token a8f3k2"]»,"credentials":«{"error":"invalid","code":"123456"}»}',
    'Failed to refresh token: «a8f3k2» and failed to get token: {"error":"x","refresh_token":"«abc»"}',
    *JSON_EXAMPLES,
]
ORDINARY = [
    "token count: 5",
    "author: ada, authors=2, authorized: yes, tokenizer=fast, token_type: Bearer",
    "max_tokens: 512 tokens=3 tokenCount=4 passwordLength: 8",
    "token: undefined, password=None, secret: null, hasToken: true, token: ''",
    "SyntaxError: Unexpected token: punc, and Unexpected token '<'",
    "Failed to refresh token: TypeError: x is not a function",
    "The Bearer token is missing. Basic Operations, basic information",
    "auth: user signed in, session: started, pass: 5, bypass=on, inside=1",
    "{ key: 'row-1', code: 'ENOENT' } key=row code=500",
    "{ credentials: 'include' } fields: ('name', 'password', 'email')",
    "GET /api/token: 401",
    "getToken (src/auth/token.ts:12:7)",
    "http://localhost:5173/@fs/app/node_modules/@vite/x.js:1:2 http://[::1]:80/@a file:///C:/a/@b",
    "(http://localhost:3000), mailto:ada@shop.test",
    "keyJournalEntry.valueOfSomething task_test_runner classn=3",
    "Enter your password",
    "password changed\ntoken refreshed.\nPassword reset\ntokens 512\npassword must be longer than 12",
    "POST /api/token 200 (12 ms), got token 35ms ago, sent password ada@shop.test, token 2027-01-04",
    "at refreshToken src/auth.ts:12, Unexpected token 'a1b2' at 3",
    "Failed to refresh token: 401",
    "token: 503 Service Unavailable",
    'Failed to get token: { error: "invalid_grant" }',
    'Failed to get token: {"message":"Bad state","attempt":3}',
    "Could not refresh the token: Request failed with status code 401",
    "Error resetting password: user not found",
    "{'password': [ErrorDetail(string='This password is too common.', code='password_too_common')]}",
    "{'password': [ValidationError(['The two password fields didn’t match.'])]}",
    "http://localhost:undefined/api/users?email=a@b.com",
    "http://api:undefined/users http://db:${DB_PORT}/a@b http://shop.test:3000api/a?b=c@d http://[::1]:NaN/@",
]


@pytest.mark.parametrize("marked", EXAMPLES + ORDINARY)
def test_secrets_go_and_the_rest_stays(marked):
    pieces = marked.replace("»", "«").split("«")
    assert REDACTOR.text("".join(pieces)) == "[redacted]".join(pieces[::2])


@pytest.mark.parametrize("marked", JSON_EXAMPLES)
def test_json_loses_the_same_secrets_as_text_does_inside_a_string_too(marked):
    pieces = marked.replace("»", "«").split("«")
    given, expected = "".join(pieces), "[redacted]".join(pieces[::2])
    assert bytes(REDACTOR.json(Raw(given))).decode() == expected
    for key in "body", "message":
        assert REDACTOR.text(json.dumps({key: given})) == json.dumps({key: expected})


def test_only_the_config_adds_keys():
    assert Redactor().text("cardPin=1234 ssn=1 x: y") == "cardPin=1234 ssn=1 x: y"


keys = st.sampled_from(
    ["password", "apiKey", "X-Auth-Token", "CLIENT_SECRET", "Cookie", "authorization", "ssn"]
)
# No other part of a line has these letters, so any that is left has leaked.
TRACES = "QZ"
awkward = st.text(" \"'`\\{}[](),;:=&/\né", max_size=4)
any_secrets = st.tuples(awkward, awkward, awkward).map(lambda parts: "{}Q{}Z{}".format(*parts))
plain_secrets = st.text(string.digits + TRACES + "-_.~+/=!@", max_size=30).map("Q{}Z".format)
writers = st.sampled_from([json.dumps, repr, lambda value: json.dumps(value, indent=2, ensure_ascii=False)])
structured = st.builds(
    lambda write, key, secret: write({"user": "ada", key: secret, "n": "kept"}),
    writers,
    keys,
    any_secrets | plain_secrets | st.lists(plain_secrets, max_size=2),
)
rejected = st.builds(
    lambda write, shape, key, secret: write([shape(key, secret), {"path": "n", "value": "kept"}]),
    writers,
    st.sampled_from(
        [
            lambda key, secret: {"loc": ["body", key], "msg": "Too short", "input": secret},
            lambda key, secret: {"type": "field", "value": secret, "msg": "Invalid value", "path": key},
        ]
    ),
    keys,
    any_secrets | plain_secrets,
)
flat = st.builds(
    str.format,
    st.sampled_from(
        ["{}={} n=kept", "{}: {}\nn: kept", "/a?{}={}&n=kept", "{{ {}: '{}', n: kept }}", '{}="{}" kept']
    ),
    keys,
    plain_secrets,
) | st.builds(
    str.format,
    st.sampled_from(["Bearer {} kept", "https://ada:{}@kept.test/", "eyJhbGciOiJIUzI1.{0}.{0} kept"]),
    st.text(TRACES, min_size=1, max_size=20),
)


@settings(max_examples=500)
@given(structured | flat, st.integers(0, 2), st.sampled_from(["", "…"]), st.data())
def test_no_secret_survives_escaping_or_a_cut(line, levels, mark, data):
    for _ in range(levels):
        line = json.dumps({"body": line})
    assert "kept" in REDACTOR.text(line)
    for text in line, line[: data.draw(st.integers(0, len(line)))] + mark:
        assert not set(TRACES) & set(REDACTOR.text(text))


@pytest.mark.parametrize("indent", [None, 2])
def test_a_backslash_before_a_closing_quote_shields_no_later_secret(indent):
    text = json.dumps([{"token": {"\\": "Z\\"}}, {"password": "Q", "n": "kept"}], indent=indent)
    for redacted in bytes(REDACTOR.json(Raw(text))).decode(), REDACTOR.text(json.dumps({"body": text})):
        assert (set(TRACES) & set(redacted), "kept" in redacted) == (set(), True)


def test_a_cookie_in_an_address_ends_with_its_parameter():
    assert REDACTOR.text("/a?Cookie=QZ&n=kept") == "/a?Cookie=[redacted]&n=kept"


@settings(max_examples=300)
@given(rejected, st.integers(0, 1), st.data())
def test_no_rejected_value_survives_escaping_or_a_cut(line, levels, data):
    for _ in range(levels):
        line = json.dumps({"body": line})
    assert "kept" in REDACTOR.text(line)
    for text in line, line[: data.draw(st.integers(0, len(line)))] + "…":
        assert not set(TRACES) & set(REDACTOR.text(text))


@given(keys, any_secrets)
def test_no_secret_survives_in_a_url_inside_a_url(key, secret):
    redacted = REDACTOR.text("/go?to=" + quote(f"/a?{key}={quote(secret, safe='')}&n=kept", safe=""))
    assert redacted.endswith("kept")
    assert not set(TRACES) & set(redacted)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('ab "\\{}[]:,é', max_size=6),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('ab":', max_size=3), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=200)
@given(values, keys, any_secrets, st.sampled_from([None, 2]))
def test_json_keeps_its_shape(other, key, secret, indent):
    def state(hidden, nested, text):
        return [other, {key: hidden, "in": {key: nested}, "note": text, "token": None, "rest": other}]

    written = json.dumps(state(secret, {"a": [secret, other]}, "Bearer QZ sent"), indent=indent)
    redacted = json.loads(bytes(REDACTOR.json(Raw(written))))
    assert redacted == state("[redacted]", "[redacted]", "Bearer [redacted] sent")


syntax = st.lists(
    st.sampled_from(
        [*"\"'`\\{}[](),:= \n\ud800é…", "token", "Cookie", "path", "value", "input_value=", "://a:"]
    ),
    max_size=5,
).map("".join)
misleading = st.recursive(
    st.none() | st.floats(allow_nan=False, allow_infinity=False) | syntax,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(syntax, inner, max_size=4),
    max_leaves=10,
)


@settings(max_examples=300)
@given(misleading, st.sampled_from([None, 1]))
def test_json_stays_json_and_nothing_in_it_shields_a_later_secret(other, indent):
    secrets = [
        {"password": "Q"},
        {"value": "Q", "note": "}", "path": "password"},
        ["Host", "a", "Cookie", "Q"],
    ]
    redacted = json.loads(bytes(REDACTOR.json(Raw(json.dumps([other, secrets], indent=indent)))))
    assert json.dumps(redacted[1]) == json.dumps(secrets).replace("Q", "[redacted]")


def test_a_json_key_may_be_a_path_through_a_secret():
    paths = {"auth.token": "a", "user.credentials.0": "b", "secrets[1].x": {"y": 1}, "auth.user.name": "ada"}
    redacted = json.loads(bytes(REDACTOR.json(Raw(json.dumps(paths)))))
    assert list(redacted.values()) == ["[redacted]"] * 3 + ["ada"]


def test_json_keeps_its_digits_and_any_depth():
    deep = "[" * 5000 + '1.10,{"token":123456789012345678901234567890}' + "]" * 5000
    assert bytes(REDACTOR.json(Raw(deep))).decode() == deep.replace("1234567890" * 3, '"[redacted]"')


@pytest.mark.parametrize(
    "unit",
    [
        *("token=", "token:{", 'token:"', 'token:\\\\"', "token ", "--token ", "tokens=1,", "\\", " "),
        *("cookie=a;", 'cookie:a="', "authorization: a ", "token=no)", "token=a(", "bearer ", "basic+"),
        *("://", "://a:", "eyJ", "%2f", "-----BEGIN PRIVATE KEY-----", '("token","'),
        *('{path:"token",value:', '{path:"token",value:"', 'token:{error:"no",', "failed token: {error:"),
    ],
)
def test_each_part_of_a_text_is_read_a_bounded_number_of_times(unit, monkeypatch):
    """The fuzzer and the benchmark time the patterns. This counts how far the values' readers go."""
    text, read = "token=a " + unit * 2000, []

    def counted(name, extent):
        reader = getattr(redaction.syntax, name)

        def count(*args):
            result = reader(*args)
            read.append(extent(args, result))
            return result

        for module in redaction.syntax, redaction.keys, redaction.fields, redaction.shapes:
            if hasattr(module, name):
                monkeypatch.setattr(module, name, count)

    counted("end_of", lambda args, end: end - args[2])
    counted("group_end", lambda args, end: end - args[1])
    counted("string_end", lambda args, span: span[1] - args[1].end())
    REDACTOR.text(text)
    assert 0 < len(read) <= len(text)
    assert sum(read) <= 4 * len(text)
