# JVMS 4.10.2: class files older than version 50 have no frames; their types are inferred by data flow,
# and they may use jsr and ret.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
