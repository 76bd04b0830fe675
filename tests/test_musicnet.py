import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import soundfile

from amt import AmtError
from amt.data.sets.musicnet import musicnet
from amt.files.download import download, unpack

LABELS = b"start_time,end_time,instrument,note,start_beat,end_beat,note_value\n22050,44100,1,60,0,1,Quarter\n"


def archive(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, contents in files.items():
            info = tarfile.TarInfo(name)
            if contents is None:
                info.type, info.linkname = tarfile.SYMTYPE, ".."
            info.size = len(contents or b"")
            tar.addfile(info, io.BytesIO(contents or b""))
    return buffer.getvalue()


@pytest.fixture
def server():
    """Serves a small MusicNet on loopback, and drops the first connection half-way."""
    files = {}
    for split, number in (("test", 2303), ("test", 2298), ("train", 2131), ("train", 1727)):
        wav = io.BytesIO()
        soundfile.write(wav, np.random.default_rng(number).normal(0, 0.1, 44100), 44100, "FLOAT", format="wav")
        files |= {
            f"musicnet/{split}_data/{number}.wav": wav.getvalue(),
            f"musicnet/{split}_labels/{number}.csv": LABELS,
        }
    contents, starts = archive(files), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path != "/musicnet.tar.gz":
                self.send_error(404)
                return
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            starts.append(start)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(contents) - start))
            self.end_headers()
            self.wfile.write(contents[start:] if len(starts) > 1 else contents[: len(contents) // 2])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}/musicnet.tar.gz", hashlib.md5(contents).hexdigest(), starts
        httpd.shutdown()


def test_the_download_resumes_and_happens_once(tmp_path, server):
    url, md5, starts = server
    pieces = musicnet(tmp_path, url, md5)
    assert {piece.name: piece.split for piece in pieces} == {
        "2303": "test",
        "2298": "train",
        "2131": "valid",
        "1727": "train",
    }
    assert pieces[0].notes()[0][:3] == (0.5, 1.0, 60)
    assert {piece.name for piece in musicnet(tmp_path, url, md5, test_pieces=10) if piece.split == "test"} == {
        "2303",
        "2298",
    }
    assert len(starts) == 2 and starts[1] > 0


def test_a_wrong_md5_is_refused_and_leaves_nothing(tmp_path, server):
    with pytest.raises(AmtError, match="md5"):
        musicnet(tmp_path, server[0], "0" * 32)
    assert not list(tmp_path.glob("[!.]*"))


def test_a_misspelt_root_starts_no_download(tmp_path, server):
    with pytest.raises(AmtError, match=r"musicnte: holds no MusicNet.*data\.download=true"):
        musicnet(tmp_path / "musicnte", *server[:2])
    assert not server[2]


@pytest.mark.parametrize(
    "files", [{"../out.txt": b"x"}, {"a/../../out.txt": b"x"}, {"link": None, "link/out.txt": b"x"}]
)
def test_an_archive_cannot_write_outside_its_folder(tmp_path, files):
    (tmp_path / "a.tar.gz").write_bytes(archive({"fine.txt": b"x"} | files))
    with pytest.raises(AmtError, match="refusing"):
        unpack(tmp_path / "a.tar.gz", tmp_path / "unpacked")
    assert [path.name for path in tmp_path.iterdir()] == ["a.tar.gz"]


def test_a_missing_archive_says_how_to_use_one_fetched_by_hand(tmp_path, server):
    url, md5, _ = server
    with pytest.raises(AmtError, match=f"HTTP 404.*by hand, save it as {tmp_path / 'musicnet.tar.gz'}"):
        musicnet(tmp_path, url.replace("musicnet", "moved"), md5)
    download(url, tmp_path / "musicnet.tar.gz", md5)
    assert len(musicnet(tmp_path, url.replace("musicnet", "moved"), md5)) == 4
