"""The resolver and the connector are stubs, so even a broken guard would reach only loopback."""

import socket
import threading
from dataclasses import replace

import pytest

from assistant.accounts.one_click import NoAnswer, NotAsked
from tests.support.list_server import HOST, PUBLIC, list_server  # noqa: F401

LINK = f"https://{HOST}/leave"
NOT_PUBLIC = [
    *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.169.254"),
    *("100.64.0.1", "192.0.0.8", "198.18.0.1", "203.0.113.1", "224.0.0.1", "255.255.255.255"),
    *("::", "::1", "fe80::1%eth0", "fd00::1", "fec0::1", "ff0e::1", "2001:db8::1", "::10.0.0.1"),
    *("::ffff:127.0.0.1", "::ffff:100.64.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1"),
    *("2002:7f00:1::", "2001::1", "168.63.129.16", "localhost"),
]


def never():
    pytest.fail("The point of no return was reached.")


def test_a_name_with_any_address_that_is_not_public_is_not_connected_to(list_server):
    for address in NOT_PUBLIC:
        list_server.addresses[HOST] = [PUBLIC, address]
        with pytest.raises(NotAsked, match="not public"):
            list_server.client().post(LINK, never)
    assert list_server.connections == []


def test_a_link_that_gives_itself_away_is_not_even_looked_up(list_server):
    hosts = ["localhost", "127.0.0.1", "[::1]", "2130706433", "0x7f.1", "127.1", "[", ""]
    hosts += [f"ann:secret@{HOST}", f"{HOST}\\.example.net", f"{HOST}:99999", "lïsts.example.com"]
    links = [f"http://{HOST}/", "file:///etc/passwd", f"{LINK}\r\nCookie: a=1", LINK + "x" * 5000]
    for link in links + [f"https://{host}/leave" for host in hosts]:
        with pytest.raises(NotAsked):
            list_server.client().post(link, never)
    assert (list_server.lookups, list_server.connections) == ([], [])


@pytest.mark.parametrize("address", [PUBLIC, "2606:2800:21f::1", f"64:ff9b::{PUBLIC}"])
def test_the_name_is_looked_up_once_and_the_checked_address_is_the_one_used(list_server, address):
    list_server.addresses[HOST] = [address]
    assert list_server.client().post(f"https://{HOST}:8443/leave?u=a%20b#top", list) == 200
    assert (list_server.lookups, list_server.connections) == ([HOST], [(address, 8443)])
    [post] = list_server.posts
    assert (post.path, post.body) == ("/leave?u=a%20b", b"List-Unsubscribe=One-Click")
    assert post.headers["Host"] == f"{HOST}:8443"


def test_no_redirect_cookie_credential_or_proxy_is_used(list_server, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login ann password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    list_server.answers["/moved"] = f"HTTP/1.1 307 \r\nLocation: {LINK}\r\n\r\n".encode()
    client = list_server.client()
    assert [client.post(link, list) for link in (LINK, f"https://{HOST}/moved")] == [200, 307]
    assert list_server.connections == [(PUBLIC, 443)] * 2
    sent = {"Host", "User-Agent", "Content-Type", "Content-Length", "Connection"}
    assert [set(post.headers) for post in list_server.posts] == [sent, sent]


def test_the_certificate_must_be_for_the_name(list_server):
    with pytest.raises(NotAsked, match=r"certificate of lists\.example\.net is not trusted"):
        list_server.client().post("https://lists.example.net/leave", never)
    assert list_server.posts == []


def test_an_address_that_is_down_gives_way_to_the_next(list_server):
    client = list_server.client()
    list_server.addresses[HOST] = ["2606:2800:21f::1", PUBLIC]

    def without_ipv6(address, seconds):
        if ":" in address[0]:
            raise OSError(101, "Network is unreachable")
        return client.connect(address, seconds)

    assert replace(client, connect=without_ipv6).post(LINK, list) == 200


def test_a_lookup_that_fails_or_hangs_sends_nothing(list_server):
    over = threading.Event()

    def unknown(host):
        raise socket.gaierror

    for resolve in (unknown, lambda host: over.wait()):
        with pytest.raises(NotAsked, match="could not be looked up"):
            replace(list_server.client(seconds=0.05), resolve=resolve).post(LINK, never)
    over.set()


def test_an_answer_is_bounded_in_size_and_in_time(list_server):
    def endless(connection):
        while True:
            connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n" * 100)

    list_server.answers = {"/endless": endless, "/silent": lambda connection: connection.recv(1)}
    with pytest.raises(NoAnswer, match="could be read"):
        list_server.client().post(f"https://{HOST}/endless", list)
    with pytest.raises(NoAnswer, match="took too long"):
        list_server.client(seconds=1).post(f"https://{HOST}/silent", list)


def test_an_interim_answer_is_passed_over(list_server):
    list_server.answers["/leave"] = b"HTTP/1.1 103 Hints\r\nA: b\r\n\r\nHTTP/1.1 202 OK\r\n\r\n"
    assert list_server.client().post(LINK, list) == 202
