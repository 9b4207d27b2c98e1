# JVMS 6.5 invokespecial: a super call starts from the direct superclass whichever ancestor it names,
# and may name only the current class, a superclass or a direct superinterface.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
