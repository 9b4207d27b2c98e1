# Corners of preparation, initialisation, resolution and selection that no compiler's output reaches, with the messages.
# jdk: 17
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive | sed -E 's/@(0x)?[0-9a-f]{5,}/@/g'; }
