# JVMS 5.4.3.3, 5.4.6: selection prefers the class chain, then the one maximally specific default.
# A conflict is reported at the call, not when the class is linked.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
