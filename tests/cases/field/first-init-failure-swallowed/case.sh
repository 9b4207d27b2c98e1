# A static initializer fails on another thread and the error is dropped. Every later use gets only
# "Could not initialize class" (JVMS 5.5, step 5). What matters is the first failure, and where it happened.

build() { pack limits-1.0; pack app limits-1.0.jar; }

run() {
  java -Dtimeout=30 -cp app.jar:limits-1.0.jar app.Main
  java -Dtimeout=half-a-minute -cp app.jar:limits-1.0.jar app.Main
}
