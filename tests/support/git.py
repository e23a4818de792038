"""Real git repositories, untouched by the user's own git settings."""

import os
import subprocess

_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_EDITOR": "true",
    **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


def git(root, *arguments, status=0):
    command = ["git", *map(str, arguments)]
    result = subprocess.run(command, cwd=root, env=_ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout.strip()


def commit(root):
    """Commits everything, in a new repository on `main` if need be. Gives the commit's id."""
    if not (root / ".git").exists():
        git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    git(root, "commit", "--allow-empty", "--message=Change")
    return git(root, "rev-parse", "HEAD")
