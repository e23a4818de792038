from contextlib import ExitStack
from functools import cache

import pytest

from support.python_languages import LANGUAGES, Compiler, assembled


@pytest.fixture(scope="session")
def compilers(generated, tmp_path_factory):
    """`compilers("cute")` is that language, with the whole catalog's package."""
    with ExitStack() as stack:

        @cache
        def start(language):
            work = tmp_path_factory.mktemp(language)
            return stack.enter_context(Compiler(language, generated("python"), work))

        yield start


@pytest.fixture(params=LANGUAGES)
def language(request):
    return request.param


@pytest.fixture
def build(compilers, catalog):
    """Compiles a kernel, has ptxas assemble it, and gives its PTX."""

    def checked_ptx(language, body, target, pointers, preamble="", **options):
        ptx = compilers(language).ptx(body, target, pointers, preamble, **options)
        assembled(catalog.platform, ptx, "-O0")
        return ptx

    return checked_ptx
