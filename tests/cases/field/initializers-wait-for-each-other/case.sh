# Two classes use each other in their static initializers. One thread gets through; two threads that start
# at opposite ends wait for ever (JVMS 5.5, step 2). The program gives up and exits with both still waiting.

build() { pack algebra-4.7; pack app algebra-4.7.jar; }

run() {
  java -cp app.jar:algebra-4.7.jar app.Main 1; echo "exit $?"
  java -cp app.jar:algebra-4.7.jar app.Main 2; echo "exit $?"
}
