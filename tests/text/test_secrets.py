"""Both sides of masking. The rows beside this file are model-written."""

from pathlib import Path

import pytest

from support.files import read_rows
from support.secrets import filled_in, survives
from ways_runtime.text.secrets import MASK, mask_secrets

SHAPES = {row["name"]: row["text"] for row in read_rows(Path(__file__).with_name("secrets.jsonl"))}
SHAPES |= {
    text: text
    for text in (
        *("DB_PASSWORD_PROD=<<word>>", "GITHUB_TOKEN_2=<<word>>", "PASS=<<word>>"),
        *("DB_PASSWORD=$<<weak>>", "DB_PASSWORD=$<<word>>", "DB_PASSWORD=<<phrase>>"),
        *("- name: DB_PASSWORD\n  value: <<word>>", "<password><<word>></password>"),
        *("define('DB_PASSWORD', '<<word>>');", "CREATE USER app IDENTIFIED BY '<<word>>';"),
        *('{"Authorization": "Basic <<base64:16>>"}', "Cookie: sid=<<word>>; theme=dark"),
        *("https://example.com/a?se=1&sig=<<base64:24>>", "redis://app:<<word>>/<<word>>@db/0"),
        *("docker login -u ci -p <<word>>", "curl -s \\\n  -u app:<<word>> https://example.com"),
        *("try <<alnum:40>> instead", "try <<hex:48>> instead", "try <<base64:44>> instead"),
        *("**Password:** <<weak>>", "the password is: <<weak>>", 'password: str = "<<word>>"'),
        *('env["API_KEY"] = "<<word>>"', 'secret     = "<<word>>"', "STRIPE_KEY=<<alnum:35>>"),
        *('{"name":"DB_PASSWORD","value":"<<word>>"}', '<p name="password"><<word>></p>'),
        *("<password><![CDATA[<<word>>]]></password>", "- value: <<word>>\n  name: DB_PASSWORD"),
        '{"ParameterKey": "DBPassword", "ParameterValue": "<<word>>"}',
        *('variable "db_password" {\n  default = "<<word>>"\n}', 'ds.setPassword("<<word>>")'),
        *("gh secret set DB_PASSWORD --body <<word>>", "get(url, auth=('bob', '<<word>>'))"),
        *("DB_PASSWORD=my <<phrase>>", 'HTTPBasicAuth("bob", "<<word>>")'),
        *('{\\"password\\":\t\\"a,<<word>>\\"}', '{"client_secret": "<<phrase>>"}'),
    )
}
ORDINARY = [row["text"] for row in read_rows(Path(__file__).with_name("not_secrets.jsonl"))]
ORDINARY += [
    "password: reset flow is broken",
    'getToken("billing") and checkPassword("the label") both return None',
    "if password == other: use sk-learn or task-management-for-large-teams",
    "git checkout 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "https://example.com:8080/a/b@2x.png with TOKEN=$FROM_THE_SHELL",
    "rename AbstractSingletonProxyFactoryBeanV2 and test_utf8_to_base64_round_trip_2",
]


@pytest.mark.parametrize("template", SHAPES.values(), ids=SHAPES)
def test_a_secret_is_masked(template):
    for seed in range(10):
        text, secrets = filled_in(template, f"{seed}{template}")
        result = mask_secrets(f"It fails.\n{text}\nWhy?")
        assert not any(survives(secret, result) for secret in secrets), result
        assert result.startswith("It fails.\n")
        assert MASK in result


@pytest.mark.parametrize("text", ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_text_is_left_alone(text):
    assert mask_secrets(text) == text
