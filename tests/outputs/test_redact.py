import re

import pytest

from logwatch.outputs.redact import MASK, redact, redact_text
from logwatch.support.redaction import redact_name
from tests.outputs.samples import everywhere, oom

# Built from parts, so that this file holds nothing that a secret scanner would report.
RANDOM = "q7Zr" * 10
HEX = "3f9a" * 10


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("401 for token {} on the hub", "hf_" + RANDOM),
        ("git clone failed: {}", "ghp_" + RANDOM),
        ("Incorrect API key provided: {}.", "sk-proj-" + RANDOM),
        ("client({})", "xoxb-1-" + RANDOM),
        ("key id {} is unknown", "AKIA" + "Q7ZR" * 4),
        ("cookie {} expired", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("+ export WANDB_API_KEY={}", HEX),
        ("AWS_SECRET_ACCESS_KEY={} python train.py", "wJ/r+" + RANDOM),
        ("HF_TOKEN: {}", RANDOM),
        ("API_TOKEN={}", "s3cr3tvalue"),
        ("{{'api_key': '{}', 'lr': 0.1}}", "short"),
        ('{{\\"password\\": \\"{}\\"}}', "hunter2"),
        ('password = "{}"', "correct horse battery"),
        ("password={} user=a", "p@ss&w0rd;(x)"),
        ("  wandb_api_key ................... {}", HEX),
        ("train.py --hub-token {} --lr 3", RANDOM),
        ("train.py --password={} --lr 3", "hunter2"),
        ("train.py --password {} --lr 3", "hunter2"),
        ("wandb login --relogin {}", HEX),
        ('    wandb.login(key="{}")', HEX),
        ("postgresql://app:{}@localhost/db", "p@ss"),
        ("redis://:{}@localhost", "pass"),
        ("https://{}@localhost/repo.git", RANDOM),
        ("GET /blob?sv=1&sig={}&se=2", "aB%2Fc"),
        ("GET /object?X-Amz-Signature={}", HEX),
        ("headers={{'Authorization': 'Bearer {}'}}", "abc.def"),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("POST hooks.slack.com/services/{} failed", "T0/B0/" + RANDOM),
        # Commands, as a shell echoes them and as Python prints them.
        ("+ aws configure set aws_secret_access_key {} --profile a", "onlyletters"),
        ("curl -sS -u alice:{} https://localhost/a", "swordfish"),
        ("curl --user 'alice:{}' localhost", "p@ss/word"),
        ("docker login -u alice -p {} localhost && mkdir -p out", "swordfish"),
        ("echo {} | docker login -u alice --password-stdin", "swordfish"),
        ("sshpass -p '{}' ssh -p 2222 node", "two words"),
        ("mysql -uroot -p{} runs", "swordfish"),
        ("redis-cli -h cache -a {} ping", "swordfish"),
        ("mc alias set store http://localhost:9000 alice {}", "swordfish"),
        ("wandb login --host https://localhost --relogin {}", HEX),
        ("Command '['wandb', 'login', '--host=http://localhost', '{}']' returned non-zero exit status 1.", HEX),
        ("Command '['docker', 'login', '-u', 'alice', '-p', '{}', 'localhost']' died", "swordfish"),
        ("Command '['curl', '-u', 'alice:{}', 'localhost']' died", "swordfish"),
        ("Command '['aws', 'configure', 'set', 'aws_secret_access_key', '{}']' died", "onlyletters"),
        ("Command '['upload', '--password', '{}', '--retries', '3']' died", "swordfish"),
        ("Command '['upload', '--token', '{}']' died", HEX),
        ("Command 'upload --api-key {}' returned non-zero exit status 1.", HEX),
        ("lftp -u alice,{} localhost", "swordfish"),
        ("smbclient -U alice%{} //localhost/share", "swordfish"),
        ("openssl enc -aes-256-cbc -k {} -in a", "swordfish"),
        ("ssh-keygen -N {} -f key", "swordfish"),
        ("zip -P {} a.zip", "swordfish"),
        ("htpasswd -bc users alice {}", "swordfish"),
        # Printed objects and documents.
        ("password: |\n  {}\nuser: alice", "swordfish"),
        ("│ api_key    │ {} │", HEX),
        ("| password | {} |", "hunter2hunter2"),
        ("ftp.login('alice', '{}')", "swordfish"),
        ("CREATE USER alice IDENTIFIED BY '{}'", "swordfish"),
        ("connect(user=alice, pw={})", "hunter2hunter2"),
        ("headers=[('Authorization', 'Bearer {}'), ('Accept', '*/*')]", "abc.def"),
        ("[(b'x-api-key', b'{}'), (b'host', b'localhost')]", "swordfish"),
        ('env: [{{"name": "WANDB_API_KEY", "value": "{}"}}]', HEX),
        ("[{{'value': '{}', 'name': 'DB_PASSWORD'}}]", "swordfish"),
        ("V1EnvVar(name='HF_TOKEN', value='{}')", "swordfish"),
        ("  - name: DB_PASSWORD\n    value: {}\n  - name: LR", "swordfish"),
        ("os.environ['COMET_API_KEY'] = '{}'", "swordfish"),
        ("Namespace(db_password='{}', lr=0.1)", "swordfish"),
        ("connect(host=db, password={})", "swordfish"),
        ("get(url, auth=('alice', '{}'))", "swordfish"),
        ("<password>{}</password>", "swordfish"),
        ("{{&quot;password&quot;: &quot;{}&quot;}}", "swordfish"),
        ('{{"auths": {{"localhost": {{"auth": "{}"}}}}}}', "dXNlcjpwYXNz"),
        ("machine localhost login alice password {}", "swordfish"),
        ("machine localhost\n  login alice\n  password {}\nnext line", "swordfish"),
        ("Server=db;Uid=alice;Pwd={};Database=runs", "hunter2"),
        ("AccountName=a;AccountKey={};EndpointSuffix=b", RANDOM + "=="),
        ("Invalid API key: {} (401)", HEX),
        ("the token {} has expired", RANDOM),
        # Names.
        ("DB_PASS={} python train.py", "swordfish"),
        ("MYSQL_PWD={} python train.py", "swordfish"),
        ("STORAGE_KEY={} python train.py", "hunter2"),
        ("neptune_key: {}", RANDOM),
        ("WANDB_API_KEY_BACKUP={}", HEX),
        ("SECRET_KEY_BASE={}", HEX),
        ("AWS_SECRET_ACCESS_KEY={}", "/wJ+r/" + RANDOM),
        ("clientSecret: {}", "swordfish"),
        # URLs and cookies.
        ("git clone https://oauth2:{}@localhost/a.git", "hunter2hunter2"),
        ("https://x-access-token:{}@localhost/a.git", "hunter2hunter2"),
        ("s3://alice:{}@localhost/bucket/a@b", "wJ/r+" + RANDOM),
        ("GET /runs?auth={}&page=2", "swordfish"),
        ("GET /runs?a=1&amp;api_key={}&amp;page=2", "swordfish"),
        ("next=%2Fruns%3Faccess_token%3D{}%26page%3D2", HEX),
        ("Cookie: sid={0}; csrf={0} was refused", "swordfish"),
        ("Set-Cookie: sid={}; Path=/; HttpOnly", "swordfish"),
        ("{{'Cookie': 'sid={}', 'Accept': '*/*'}}", "swordfish"),
        ("cookies={{'sid': '{}'}}", "swordfish"),
    ],
)
def test_secrets_are_masked_and_the_rest_is_kept(template, secret):
    masked = redact_text(template.format(secret))
    assert masked == template.format(MASK)
    assert redact_text(masked) == masked


@pytest.mark.parametrize(
    "before", ["%20", "%3D", "%253D", "&amp;", "\\n", "\\t", "\\u003d", "\\x1b[0m", "/", "é", "İ "]
)
@pytest.mark.parametrize("secret", ["hf_" + RANDOM, "sk-ant-" + RANDOM, "AKIA" + "Q7ZR" * 4])
def test_a_token_straight_after_an_escape(before, secret):
    assert redact_text(f"a{before}{secret} b") == f"a{before}{MASK} b"


@pytest.mark.parametrize(
    "prefix",
    ["gsk_", "r8_", "xai-", "pplx-", "glrt-", "glc_", "hvb.", "GOCSPX-", "tskey-auth-", "shpat_", "LTAI", "acme_"],
)
def test_vendors_prefixes(prefix):
    assert redact_text(f"refused {prefix}{RANDOM[:32]} twice") == f"refused {MASK} twice"


@pytest.mark.parametrize(
    "line",
    [
        "eos_token='<|endoftext|>', pad_token=None, unk_token: [UNK], bos_token='<|reserved_special_token_0|>'",
        "ms/token: 0.31 | loss per token: 2.5e-03 | max_new_tokens=128 | eos_token_id=50256",
        "    model = load(name, token=token, use_auth_token=True)",
        "    model = load(name, token=training_arguments.hub_token)",
        "    next_token = sample_from_distribution(logits)",
        "ValueError: Invalid token passed; the password is wrong",
        "KeyError: 'state_dict'; Missing key(s): key=layers.0.weight",
        "tcp://node-17:29500 user@host commit " + HEX,
        "GPU-5f1d0c7e-aaaa-bbbb-cccc-0123456789ab task-0123456789abcdefghijklmnop",
        "  --hub_token HUB_TOKEN --secret --lr",
        "  hub_token ....................... None",
        "forward_pass=12.5ms backward pass: 0.31 bypass=always PASS: test_attention num_pass=3",
        "PWD=/home/alice/run2 OLDPWD=/scratch/a1 GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/sa-1.json",
        f"CACHE_KEY={HEX} LABEL_KEY=input_ids DATA_KEY=train/part-0.bin sort_key=length2",
        "KeyError: ['password', 'username'] not in index; key: model.layers.10.self_attn.q_proj.weight",
        "password=args.password, api_key=os.environ['KEY'], secret=get_secret(name), token=hf_token)",
        "HF_TOKEN=$HF_TOKEN API_KEY=${API_KEY} password: <password> secret=***",
        f"password_length=12345 key_padding_mask=mask2d_a secret_hash={HEX} --world_info=eyJ{RANDOM}",
        "Unable to load credentials: the file is missing",
        "fatal: could not read Password for 'https://alice@localhost': No such device",
        f"pull docker://localhost:5000/torch@sha256:{HEX} and docker://ubuntu:22.04@sha256:{HEX}",
        "docker run -p 8080:80 -u 1000:1000 trainer; mkdir -p out; ssh -p 22 node",
        f"/cache/models--org--name/snapshots/{HEX}/sk-learn-baseline-for-tabular-data/tokenizer.json",
        "symbol _ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIfEE not found",
    ],
)
def test_ordinary_training_output_is_left_alone(line):
    assert redact_text(line) == line


def test_every_field_that_quotes_the_log_is_covered():
    secret = "hf_" + RANDOM
    from_the_path = {"workload": "w", "job_id": "1", "owner": "o", "source": "s"}
    incident = everywhere(secret, gpu_uuid=secret, labels={"a": secret}, **from_the_path)
    assert secret.encode() in incident.to_json()
    assert secret.encode() not in redact(incident).to_json()
    assert redact(oom(fields={"nested": [{"a": secret}], "size": 2})).fields == {"nested": [{"a": MASK}], "size": 2}
    assert redact(oom()) == oom()


def test_names_that_differ_only_in_a_secret_stay_apart():
    first, second = (redact_name(f"/sweep/lr=0.1,api_key={word}/0/train.log") for word in ("swordfish", "hunter2"))
    assert first != second
    assert re.fullmatch(r"/sweep/lr=0.1,api_key=\[redacted-\w{4}\]/0/train.log", first)
    assert redact_name(first) == redact_text(first) == first


@pytest.mark.parametrize(
    "name", [f"/runs/{HEX}/lr=0.1,max_new_tokens=128/a.log", "LlamaForCausalLMWithValueHead/a.log"]
)
def test_ordinary_paths_are_left_alone(name):
    assert redact_name(name) == name


def test_a_secret_that_a_rule_captured_without_its_name():
    fields = {"word": "swordfish", "start": HEX[:12], "api_key": "other", "user": "alice"}
    redacted = redact(oom(line=f"alice: password=swordfish token={HEX}", context=(f"sent {HEX}",), fields=fields))
    assert redacted.fields == {"word": MASK, "start": MASK, "api_key": MASK, "user": "alice"}
    assert redacted.context == (f"sent {MASK}",)


def test_a_private_key_whose_start_is_out_of_view():
    end = " ".join(("-----END", "PRIVATE", "KEY-----"))
    assert redact(oom(context=("q7Zr" * 16, "q7Zr==", end))).context == (MASK, MASK, end)


def test_a_private_key_over_several_lines():
    begin, end = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
    context = redact(oom(context=(begin, f"[rank0]: {RANDOM}", end, "DistributedDataParallel"))).context
    assert context == (begin, f"[rank0]: {MASK}", end, "DistributedDataParallel")


@pytest.mark.parametrize(
    "unit",
    [
        *(
            "token",
            "token ",
            "token='",
            "key=",
            "key=)",
            "password ...",
            "://",
            "://a:",
            "eyJ",
            "sk-",
            "bearer ",
            "?key=",
        ),
        *("--", "a", "curl -u ", "sshpass -p a ", "sshpass ", "cookie: a=", "-----BEGIN PRIVATE KEY", "key>", "key=a."),
        *("key | ", "key==", "key: |\n ", "zip -P ", "htpasswd -b a ", "://token:", ".login('a', '", "x"),
    ],
)
def test_lines_built_to_be_slow_finish(unit):
    # Quadratic time on this much would run into the suite's timeout.
    assert redact_text(unit * (300_000 // len(unit)) + " \"' end").endswith("end")
