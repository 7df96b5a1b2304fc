"""Exports twice to Orthanc, and prints what it holds. Orthanc cannot bind to loopback alone, so this runs in
a network namespace that has nothing else."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

from dentpi.cli.exchange import app

orthanc, folder = sys.argv[1], Path(sys.argv[2])
url = "http://127.0.0.1:8042"
config = {
    "StorageDirectory": str(folder / "orthanc"),
    "DicomServerEnabled": False,
    "RemoteAccessAllowed": False,
    "AuthenticationEnabled": True,
    "RegisteredUsers": {"clinic": "only-for-tests"},
    "Plugins": ["/usr/share/orthanc/plugins/libOrthancDicomWeb.so"],
    "DicomWeb": {"Enable": True},
}
(folder / "orthanc.json").write_text(json.dumps(config))
(folder / "login").write_text("clinic:only-for-tests\n")
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
http = httpx.Client(base_url=url, auth=("clinic", "only-for-tests"), trust_env=False, verify=False)
with subprocess.Popen([orthanc, folder / "orthanc.json"], cwd=folder) as process:
    try:
        while process.poll() is None:
            with suppress(httpx.TransportError):
                http.get("/system")
                break
            time.sleep(0.05)
        options = [
            "--data-dir",
            folder / "station",
            "--to",
            f"{url}/dicom-web",
            "--token-file",
            folder / "login",
        ]
        for _ in range(2):
            app(["export", "dicom", *map(str, options)], standalone_mode=False)
        instances = http.get("/instances").json()
        (folder / "shown.png").write_bytes(http.get(f"/instances/{instances[0]}/preview").content)
        print(
            json.dumps(
                [http.get(f"/instances/{each}/simplified-tags").json()["PatientID"] for each in instances]
            )
        )
    finally:
        process.kill()
