# JVMS 5.4.3, 6.5, JLS 13.4: a class or member that changed kind since its user was compiled. The error
# comes when the instruction runs, after what precedes it, and the target is not initialised.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
