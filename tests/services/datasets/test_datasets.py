import hashlib
import socket

import pytest
import urllib3

from tests.services.samples import QUICK, flu_cohort


def test_an_upload_reports_its_shape_whether_sent_as_a_body_or_a_form(api):
    table = b"age;sex\r\n61;Male\r\n47;Female\r\n"
    form, media = urllib3.encode_multipart_formdata({"file": ("ward.csv", table)})

    as_body = api.post("/v1/datasets?filename=ward.csv", body=table, expect=201)
    as_form = api.post("/v1/datasets", body=form, headers={"Content-Type": media}, expect=201)

    for dataset in (as_body, as_form):
        assert (dataset["rows"], dataset["columns"]) == (2, ["age", "sex"])
        assert dataset["sha256"] == hashlib.sha256(table).hexdigest()
        assert api.get(f"/v1/datasets/{dataset['id']}")["filename"] == "ward.csv"


def test_a_file_with_no_header_takes_the_names_supplied(api):
    dataset = api.post("/v1/datasets?filename=a.data&columns=age&columns=ill", body=b"61,1\n47,0\n")

    assert (dataset["rows"], dataset["columns"]) == (2, ["age", "ill"])


@pytest.mark.parametrize(
    ("table", "said"), [(b"a,b\n1,2\n3,4,5\n6,7\n", "ow 3"), (b"a,b\n", "no rows")]
)
def test_a_broken_upload_is_refused_and_not_kept(api, name, table, said):
    assert said in api.post(f"/v1/datasets?filename={name}.csv", body=table, expect=422)["detail"]
    assert f"{name}.csv" not in [item["filename"] for item in api.get("/v1/datasets")["items"]]


def test_an_upload_that_is_cut_short_is_not_kept(api, name):
    address = urllib3.util.parse_url(api.url)
    head = f"POST /v1/datasets?filename={name}.csv HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n"
    with socket.create_connection((address.host, address.port)) as connection:
        connection.sendall(f"{head}Authorization: Bearer {api.key}\r\n\r\na,b\n1,2\n".encode())
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(12) == b"HTTP/1.1 400"

    assert name not in str(api.get("/v1/datasets"))


def test_the_profile_calls_out_a_leak_before_training(api):
    cohort = flu_cohort()
    dataset = api.upload(cohort.assign(antiviral=cohort.age.where(cohort.diagnosis == "flu")))

    profile = api.post(f"/v1/datasets/{dataset}/profile", {"study": {"model": "m", **QUICK}})
    assert [column["column"] for column in profile["excluded"]] == ["antiviral"]
