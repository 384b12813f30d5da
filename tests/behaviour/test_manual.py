"""The README's commands run, every YAML example loads, and every link leads somewhere."""
import re
import shutil
import subprocess

import pytest
import yaml

from workspace import MADBENCH, PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md")),
         *sorted(PROJECT.glob("examples/*/README.md"))]


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("text", [
    pytest.param(text, id=f"{page.name}-{number}")
    for page in PAGES for number, text in enumerate(blocks(page, "yaml"))])
def test_a_yaml_example_loads(ws, text):
    example = yaml.safe_load(text)
    for script in re.findall(r"script: (\S+)", text) + ["s.sh"]:
        ws.program(f"scripts/{script}", "true")
    for name in ("inputs/Cards/a", "inputs/pp_tt.dat", "src/a.c", "scripts/common.sh"):
        ws.write(name, "")
    ws.write("inputs/processes.json", '{"lo": {"items": [{"id": "a"}]}}')

    if "cmd:" in text:
        for program in ("quick", "bin/dpll"):
            ws.program(program, "true")
        ws.write("c.yaml", text)
        done = ws.madbench("engines", "-c", "c.yaml", "--dry-run", input="a;b\n")
    else:
        # A fragment is either a pipeline's matrix or part of a step.
        step = {"id": "s", "script": "s.sh", **({} if "matrix" in example else example)}
        whole = {"name": "t", "matrix": example.get("matrix", {"backend": "a", "blocks": 1}),
                 "steps": [step]}
        ws.write("t.yml", text if "name" in example else yaml.safe_dump(whole))
        done = ws.madbench("run", "t.yml", "--dry-run", "--backend", "slurm")
    assert "unknown key" not in done.stderr


def test_the_readme_shows_the_example_and_its_commands_work(ws, cluster):
    readme = PROJECT / "README.md"
    assert blocks(readme, "yaml") == [(PROJECT / "examples/hello/tests/compress.yml").read_text()]
    shutil.copytree(PROJECT / "examples/hello", ws.root, dirs_exist_ok=True)
    ws.env["PATH"] = f"{MADBENCH.parent}:{ws.env['PATH']}"
    command, *shown = blocks(readme, "console")[0].splitlines()
    script = "\n".join([command.removeprefix("$ "), blocks(readme, "sh")[1]])
    printed = subprocess.check_output(["bash", "-ec", script], cwd=ws.root, env=ws.env, text=True)
    assert shown[0].split() in [line.split() for line in printed.splitlines()]
    assert [run.record()["backend"] for run in ws.runs("compress")] == ["local", "slurm"]
    assert len((ws.root / "compress.csv").read_text().splitlines()) == 1 + 40


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-")
                          for text in headings]
