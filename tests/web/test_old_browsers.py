"""CasparCG 2.3 embeds Chromium 71, so the overlay may use nothing newer."""

import re

import esprima
import pytest

# Syntax is held to ES2017 by the parser. These came after Chromium 71.
NEWER_SCRIPT = re.compile(
    r"\b(fromEntries|matchAll|replaceAll|replaceChildren|allSettled|structuredClone|globalThis"
    r"|findLast\w*|toSorted|toReversed|hasOwn|groupBy|roundRect|createConicGradient|WeakRef"
    r"|randomUUID|AbortSignal|letterSpacing|getAnimations|checkVisibility|ListFormat)\b|\.at\("
)
NEWER_STYLE = re.compile(
    r"(?<![\w-])(gap|inset|aspect-ratio|accent-color|backdrop-filter|translate|scale|rotate)\s*:"
    r"|(?<![\w-])(min|max|clamp|color-mix|oklch)\(|:(is|where|has|focus-visible)\b"
    r"|@(layer|container|property)|\d(dv|sv|cq)[wh]\b|&"
)


async def test_the_overlay_as_served_suits_chromium_71_and_stands_alone(service):
    page = (await service.get("/overlay"))[1].decode()
    scripts = re.findall(r"<script>(.*?)</script>", page, re.S)
    [style] = re.findall(r"<style>(.*?)</style>", page, re.S)
    assert len(scripts) == page.count("<script") > 3
    for script in scripts:
        esprima.parseScript(script)
        assert not NEWER_SCRIPT.findall(script)
    assert not NEWER_STYLE.findall(style)
    assert not re.findall(r'(?:src|href)="(?!data:)|url\(|@import', page)


@pytest.mark.parametrize("script", ["a?.b", "a ?? b", "class A { b = 1 }", "a ||= 1", "1_000"])
def test_the_parser_refuses_newer_syntax(script):
    with pytest.raises(esprima.Error):
        esprima.parseScript(script)
