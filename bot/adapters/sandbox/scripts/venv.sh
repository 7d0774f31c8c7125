# Make the virtual environment that set-up installs into. Running pip from its wheel saves installing it.
command -v python3 > /dev/null || exit 0
python3 -I - <<'PYTHON'
import glob, os, re, site, subprocess, sys, sysconfig

VENV = os.path.expanduser("~/.venv")


def wheels(python):
    own = glob.glob(os.path.dirname(python) + "/../lib/python3.*/ensurepip/_bundled/*.whl")
    shared = sysconfig.get_config_var("WHEEL_PKG_DIR") or sysconfig.get_path("stdlib") + "/ensurepip/_bundled"
    return own or glob.glob(shared + "/*.whl")


def fitting_python():
    """The worker's Python, unless the project rules it out and pyenv has one that fits."""
    ours = os.path.realpath(sys.executable)
    try:
        wanted = re.search(r"""(?m)^requires-python *= *["'](.*?)["']""", open("pyproject.toml").read())[1]
        sys.path += wheels(ours)
        from pip._vendor.packaging.specifiers import SpecifierSet

        allowed = SpecifierSet(wanted)
        if "%d.%d.%d" % sys.version_info[:3] in allowed:
            return ours
        folder = os.environ["MAB_PYTHONS"]
        names = allowed.filter(name for name in os.listdir(folder) if re.fullmatch(r"3\.\d+\.\d+", name))
        return folder + "/" + max(names, key=lambda name: list(map(int, name.split(".")))) + "/bin/python3"
    except (OSError, TypeError, ValueError, KeyError, ImportError):
        return ours


python = fitting_python()
subprocess.run([python, "-I", "-m", "venv", "--without-pip", VENV], check=True)
with open(glob.glob(VENV + "/lib/python3.*/site-packages")[0] + "/bundled-pip.pth", "w") as file:
    # An image is chosen for what it holds, unlike the worker's own Python.
    kept = site.getsitepackages() if "MAB_KEEP_PACKAGES" in os.environ else []
    file.write("\n".join(map(os.path.normpath, kept + wheels(python))))
for name in ("pip", "pip3"):
    with open(VENV + "/bin/" + name, "w") as file:
        file.write('#!/bin/sh\nexec "${0%/*}/python" -m pip "$@"\n')
    os.chmod(file.name, 0o755)
PYTHON
