# JVMS 4.7.4, 4.10.1: every branch target and handler needs a frame that the incoming state fits.
# Version 50 falls back to type inference when its frames are wrong; 51 and later do not.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
