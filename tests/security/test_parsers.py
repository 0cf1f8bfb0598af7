"""Small parsers take any text. Whole files are damaged in tests/formats/test_import_formats.py."""

import re
from contextlib import suppress
from ipaddress import ip_address, ip_network

from django.test import RequestFactory, override_settings
from hypothesis import given
from hypothesis import strategies as st

from core.errors import BadInput
from formats.video_ids import video_id
from movies.windows import clock, parse_window
from tercet.middleware.addresses import BelieveTheProxy


@given(st.text() | st.text("0123456789:.-– ²٣", max_size=20))
def test_a_window_is_refused_or_reads_back_the_same(text):
    with suppress(BadInput):
        start, end = parse_window(text)
        assert 0 <= start < end
        assert parse_window(f"{clock(start)}-{clock(end)}") == (start, end)


@given(st.text() | st.text("./\\ =\0\na", max_size=8))
def test_a_video_id_is_never_a_path_or_a_formula(file_name):
    name = video_id(file_name)
    assert re.fullmatch(r"(?!\.)([\w.-]|[^\0-\x7f\s＝＋＠]){1,150}", name) and name.isprintable()


@given(st.lists(st.text(max_size=10) | st.ip_addresses().map(str), max_size=4))
def test_whatever_a_proxy_forwards_the_client_has_an_address(hops):
    request = RequestFactory().get("/", HTTP_X_FORWARDED_FOR=",".join(hops))
    with override_settings(PROXIES=[ip_network("127.0.0.1")]):
        BelieveTheProxy(lambda request: None)(request)
    assert ip_address(request.META["REMOTE_ADDR"])
