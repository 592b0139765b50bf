import re

import httpx
import psutil
import pytest

from parttrack.ui.routes import LARGEST_REQUEST

PATHS = ["", "page/main.js", "source", "status", "frames/0/picture", "frames/0/rows", "nothing"]


def test_nothing_is_served_without_the_token(client):
    for prefix in ("", "/wrong", f"/{client.token[:-1]}", "/é"):
        for path in PATHS:
            assert client.get(f"{client.origin}{prefix}/{path}").status_code == 403
    for query in ("token=", "token=wrong", "token=é"):
        assert client.get(f"{client.origin}/?{query}").status_code == 403
    assert client.post(f"{client.origin}/edit", json={}).status_code == 403


def test_the_page_sets_no_cookie_and_may_load_nothing_from_elsewhere(client):
    page = client.get(client.address)
    assert "set-cookie" not in page.headers
    assert "default-src 'self'" in page.headers["content-security-policy"]
    links = re.findall(r'(?:src|href)="([^"]*)"', page.text)
    assert {client.get(client.origin + link).status_code for link in links} == {200}


def test_only_loopback_hosts_are_served_but_on_any_port(client):
    for host in ("localhost:9000", "127.0.0.1:1", "[::1]:8080", "localhost"):
        headers = {"Host": host, "Origin": f"http://{host}"}
        assert client.post("stop", json={}, headers=headers).status_code == 200
    for host in ("site.example", "localhost.example:80", "127.0.0.1.example", "192.0.2.1:80"):
        assert client.get("status", headers={"Host": host}).status_code == 403


def test_other_origins_are_refused_even_with_the_token(client):
    edit = {"revision": 0, "action": "place", "id": 1, "frame": 0, "box": [1, 1, 9, 9]}
    for origin in ("http://site.example", "null", "http://127.0.0.1:1"):
        assert client.post("edit", json=edit, headers={"Origin": origin}).status_code == 403
    assert not client.file.exists()


def test_it_listens_on_loopback_only(client):
    port = httpx.URL(client.origin).port
    listening = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
    assert [address.ip for address in listening if address.port == port] == ["127.0.0.1"]


def test_the_address_for_starting_a_browser_works_once(client):
    address = client.server.single_use_address
    assert client.token not in address
    assert client.get(address, follow_redirects=True).url == client.address
    assert client.get(address).status_code == 403


def test_no_file_but_the_pages_own_is_served(client):
    for path in ("page/..%2Froutes.py", "page/%2e%2e", "page/routes.py", "downloads/..%2F1"):
        assert client.get(path).status_code == 404
    assert client.get("downloads/1").status_code == 400


@pytest.mark.parametrize("announced", [True, False])
def test_a_request_past_the_limit_is_refused(client, announced):
    body = b" " * LARGEST_REQUEST + b"{}"
    assert client.post("stop", content=body if announced else iter([body])).status_code == 413
    assert client.post("stop", content=body[2:]).status_code == 200
