"""The colours of every figure and page."""

BLUE, ORANGE, GREEN, GREY = "#1f5a96", "#d9622b", "#2a9078", "#9aa1a9"
INK, PALE = "#23282f", "#e6e8eb"
# No pale end, so that every part of a thin line shows on white.
RAINBOW = ("#0f9b9b", BLUE, "#53308c", "#c23a6b", "#f08a24")
