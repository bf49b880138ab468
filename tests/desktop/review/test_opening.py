from afterwit_desktop.review.opening import opening


def test_a_documents_blocks_become_lines_without_their_marks():
    text = (
        "### Steps\n\n1. Stop the\n   `worker`\n2. Run\n\n```sh\nmake clean\n```\n\n- <b>Done</b>"
    )
    assert opening(text).splitlines() == [
        "**Steps**",
        "1. Stop the `worker`",
        "2. Run",
        "`make clean`",
        "• <b>Done</b>",
    ]


def test_a_long_text_is_cut():
    assert opening("word " * 500).endswith("…")
