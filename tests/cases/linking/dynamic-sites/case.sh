# JVMS 5.4.3.5, 5.4.3.6: method handles, call sites and dynamic constants resolve once, on first use.
# A failure is remembered, so the bootstrap method is not called again.
# jdk: 11+
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
