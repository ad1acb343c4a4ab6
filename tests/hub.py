"""A stand-in for the Hugging Face Hub on the loopback interface, for the real clients to talk to.

Its status codes are those that the clients expect. It proves what they do, not what the real Hub does.
"""

import base64
import hashlib
import io
import json
import re
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

TOKEN = "hf_" + "stand_in" * 4
_REPO = r"(?:(datasets|spaces|models)/)?([\w.-]+/[\w.-]+?)"


class Refusal(Exception):
    def __init__(self, status, code=None):
        self.status, self.code = status, code


@dataclass
class Repository:
    private: bool = False
    commits: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)
    head: str = ""

    def commit(self, files):
        self.head = hashlib.sha1(repr((self.head, files)).encode()).hexdigest()
        self.commits[self.head] = files
        return self.head

    def resolve(self, revision):
        commit = self.head if revision in (None, "main") else self.tags.get(revision, revision)
        if commit not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return commit

    def files(self, revision=None):
        return self.commits[self.resolve(revision)]


class Hub(ThreadingHTTPServer):
    """`repos` are keyed like `datasets/org/name`, and `requests` lists each as `METHOD path`.

    `fault` is called with each request before it is handled. It may return a status to answer with, `drop` to close
    the connection, or `lose` to handle the request and then close it.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.requests = {}, {}, []
        self.fault = lambda request: None
        self.lock = threading.RLock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def put(self, key, files):
        """Commit files, given by name or as a folder, as somebody else would."""
        if not isinstance(files, dict):
            files = {file.name: file.read_bytes() for file in Path(files).iterdir()}
        repo = self.repos.setdefault(key, Repository())
        repo.commit((repo.files() if repo.head else {}) | files)
        return repo

    def environment(self, home):
        """What points a new process at this server, and at nothing else."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_DATASETS_CACHE": str(home / "datasets"),
            "HF_TOKEN": TOKEN,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        }

    def answer(self, method, path, query, body, known):
        """A request's JSON, or its bytes and headers. `known` says whether it came with the token."""
        if path.startswith("/blobs/"):
            self.blobs[path.rpartition("/")[2]] = body
            return {}
        if path == "/api/validate-yaml":
            return {"errors": [], "warnings": []}
        if method == "POST" and not known and "/paths-info/" not in path:
            raise Refusal(401)
        if path == "/api/repos/create":
            return self._create(json.loads(body))
        match = re.fullmatch(rf"(?:/api)?/{_REPO}(?:\.git)?(?:/([\w-]+)(?:/([^/]+)(?:/(.*))?)?)?", path)
        if not match:
            raise Refusal(404)
        kind, name, action, revision, rest = match.groups()
        repo, rest = self.repos.get(f"{kind or 'models'}/{name}"), unquote(rest or "")
        if repo is None or (repo.private and not known):
            raise Refusal(404 if known else 401, "RepoNotFound")
        if action == "info":
            wanted = json.loads(body)["objects"]
            return {"objects": [o | {"actions": {"upload": {"href": f"{self.url}/blobs/{o['oid']}"}}} for o in wanted]}
        commit = repo.resolve(revision)
        files = repo.commits[commit]
        match action:
            case None | "revision":
                siblings = [{"rfilename": file} for file in files]
                return {"id": name, "sha": commit, "private": repo.private, "siblings": siblings, **_card(files)}
            case "refs":
                tags = [{"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": c} for tag, c in repo.tags.items()]
                return {"branches": [], "converts": [], "tags": tags}
            case "resolve" if rest in files:
                return files[rest], {"X-Repo-Commit": commit, "ETag": f'"{_oid(rest, files[rest])}"'}
            case "tree" if entries := _tree(files, rest, query.get("recursive", [""])[0].lower() == "true"):
                return entries
            case "paths-info":
                return [e for e in _tree(files, "", True) if e["path"] in parse_qs(body.decode())["paths"]]
            case "preupload":
                return {"files": [_upload_mode(file["path"], files) for file in json.loads(body)["files"]]}
            case "commit":
                oid = self._commit(repo, [json.loads(line) for line in body.splitlines()])
                return {"commitOid": oid, "commitUrl": f"{self.url}/{kind}/{name}/commit/{oid}"}
            case "tag":
                if (tag := json.loads(body)["tag"]) in repo.tags:
                    raise Refusal(409)
                repo.tags[tag] = commit
                return {}
        raise Refusal(404, "EntryNotFound")

    def _create(self, request):
        key = f"{request['type']}s/{request['organization']}/{request['name']}"
        if key in self.repos:
            raise Refusal(409)
        self.put(key, {".gitattributes": b""}).private = (
            request.get("private") or request.get("visibility") == "private"
        )
        return {"url": f"{self.url}/{key}"}

    def _commit(self, repo, lines):
        files = dict(repo.files())
        for key, value in ((line["key"], line["value"]) for line in lines):
            if key == "header" and value.get("parentCommit", repo.head) != repo.head:
                raise Refusal(412)
            if key == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif key == "lfsFile":
                files[value["path"]] = self.blobs[value["oid"]]
            elif key == "deletedFile" and files.pop(value["path"], None) is None:
                raise Refusal(404, "EntryNotFound")
        return repo.commit(files)


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        hub, url = self.server, urlsplit(self.path)
        body, status = self.rfile.read(int(self.headers.get("Content-Length", 0))), 200
        hub.requests.append(request := f"{self.command} {url.path}")
        fault = hub.fault(request)
        if fault == "drop":
            return
        try:
            if isinstance(fault, int):
                raise Refusal(fault)
            with hub.lock:
                known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
                result = hub.answer(self.command, url.path, parse_qs(url.query), body, known)
        except Refusal as refusal:
            status, reply = refusal.status, {"error": self.responses[refusal.status][0], "url": f"{hub.url}/org/name"}
            result = json.dumps(reply).encode(), {"X-Error-Code": refusal.code} if refusal.code else {}
        if fault == "lose":
            return
        content, headers = result if isinstance(result, tuple) else (json.dumps(result).encode(), {})
        if status == 200 and (span := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))):
            status, content = 206, content[int(span[1]) : int(span[2]) + 1]
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_POST = do_PUT = respond

    def log_message(self, *_):
        pass


def _oid(name, content):
    if name.endswith(".parquet"):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def _upload_mode(name, files):
    mode, oid = "lfs" if name.endswith(".parquet") else "regular", _oid(name, files[name]) if name in files else None
    return {"path": name, "uploadMode": mode, "shouldIgnore": False, "oid": oid}


def _tree(files, folder, recursive):
    entries = {}
    for name, content in files.items():
        entries |= {str(parent): {"type": "directory", "oid": "0" * 40} for parent in Path(name).parents[:-1]}
        entries[name] = {"type": "file", "size": len(content), "oid": _oid(name, content)}
    return [
        {"path": name, **entry}
        for name, entry in entries.items()
        if Path(folder) in Path(name).parents and (recursive or Path(name).parent == Path(folder))
    ]


def _card(files):
    licence = re.search(rb"^license: (.+)$", files.get("README.md", b""), re.MULTILINE)
    return {"cardData": {"license": licence[1].decode()}} if licence else {}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A running `Hub`, at which this process's clients point. They can reach nothing else, and don't wait."""
    import datasets.config
    from huggingface_hub import constants, file_download, hf_api

    server, home = Hub(), tmp_path / "hf"
    template, look_up = server.url + "/{repo_id}/resolve/{revision}/{filename}", socket.getaddrinfo

    def only_this_server(host, port, *more, **options):
        if (host, port) != server.server_address:
            pytest.fail(f"A client was about to contact {host}:{port}.")
        return look_up(host, port, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_this_server)
    # Before version 1, huggingface_hub kept a second copy of this.
    monkeypatch.setattr(file_download, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
    for name, value in server.environment(home).items():
        monkeypatch.setenv(name, value)
    for module, name, value in [
        (constants, "ENDPOINT", server.url),
        (constants, "HUGGINGFACE_CO_URL_TEMPLATE", template),
        (hf_api.api, "endpoint", server.url),
        (constants, "HF_HUB_CACHE", str(home / "hub")),
        (constants, "HF_TOKEN_PATH", str(home / "token")),
        (constants, "HF_HUB_OFFLINE", False),
        (constants, "HF_HUB_DISABLE_XET", True),
        (constants, "HF_HUB_DISABLE_TELEMETRY", True),
        (datasets.config, "HF_ENDPOINT", server.url),
        (datasets.config, "HUB_DATASETS_URL", server.url + "/datasets/{repo_id}/resolve/{revision}/{path}"),
        (datasets.config, "HF_DATASETS_CACHE", home / "datasets"),
        (datasets.config, "HF_HUB_OFFLINE", False),
        (datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False),
        (datasets.config, "USE_PARQUET_EXPORT", False),
    ]:
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    yield server
    server.stop()


def serve_imdb(hub, rows):
    """Put rows with a `text` and a label name on `hub`, laid out as stanfordnlp/imdb is."""
    from datasets import ClassLabel, Dataset

    numbered = [{"text": row["text"], "label": int(row["label"] == "positive")} for row in rows]
    Dataset.from_list(numbered).cast_column("label", ClassLabel(names=["neg", "pos"])).to_parquet(file := io.BytesIO())
    splits = [{"split": split, "path": f"plain_text/{split}-*"} for split in ("train", "test")]
    configs = json.dumps([{"config_name": "plain_text", "data_files": splits}])
    files = {f"plain_text/{split}-00000-of-00001.parquet": file.getvalue() for split in ("train", "test")}
    card = f"---\nlicense: other\nconfigs: {configs}\n---\n"
    return hub.put("datasets/stanfordnlp/imdb", {"README.md": card.encode(), **files})
