import json
import subprocess

import httpx

from bot.demo.service import own_environment
from tests.support.repos import MAB


def test_the_demo_reaches_a_pull_request_and_stays_up_for_any_rest_client():
    command = [MAB, "demo", "--keep", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=own_environment({})
    ) as demo:
        try:
            where = json.loads(demo.stdout.readline())
            address = f"{where['github_url']}/repos/{where['repo']}/pulls"
            [pull] = httpx.get(address, headers={"Authorization": f"Bearer {where['token']}"}).json()
        finally:
            demo.terminate()
        rest, told = demo.communicate()
    assert "Closes #1" in pull["body"]
    assert (demo.returncode, rest) == (0, "") and "the model is scripted" in told
