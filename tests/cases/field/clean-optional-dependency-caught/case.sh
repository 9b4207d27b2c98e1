# No fault. A library tries two optional dependencies and falls back when they are absent: one in the
# try block itself, one in a method called only from a try block. Resolution errors arise at the use (JVMS 5.4).

build() { pack extras; pack facade-1.7 extras.jar; pack app facade-1.7.jar; }

run() {
  java -cp app.jar:facade-1.7.jar:extras.jar app.Main
  java -cp app.jar:facade-1.7.jar app.Main
}
