"""MkDocs hooks. Links are written for the repository, and some of them leave docs/."""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parent.parent
BROUGHT_IN = ("boards/*.md", "examples/*.*")
LINK = re.compile(r"\[([^\]]*)\]\((\.\./[^)#]*)(#[^)]*)?\)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for path in sorted(path for pattern in BROUGHT_IN for path in ROOT.glob(pattern)):
        name = path.relative_to(ROOT).as_posix()
        files.append(File(name, str(ROOT), config.site_dir, config.use_directory_urls))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """A link to what the site lacks becomes text. A broken one stays, for --strict to find."""
    uris = {Path(file.abs_src_path).resolve(): file.src_uri for file in files if file.abs_src_path}

    def relink(link: re.Match[str]) -> str:
        target = (Path(page.file.abs_src_path).parent / link[2]).resolve()
        if target not in uris:
            return link[1] if target.exists() else link[0]
        path = posixpath.relpath(uris[target], posixpath.dirname(page.file.src_uri) or ".")
        return f"[{link[1]}]({path}{link[3] or ''})"

    return LINK.sub(relink, markdown)
