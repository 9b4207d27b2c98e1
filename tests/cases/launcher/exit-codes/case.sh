# JLS 12.8: the VM ends when its last non-daemon thread does, or at exit or halt. Exit statuses, shutdown
# hooks and the report of an uncaught exception.
build() { javac Ends.java; }
run() {
  for how in return exit 256 negative halt throw handler worker daemon worker-throws worker-exits hook-halts initialiser; do
    try $how java Ends $how
  done
  mkfifo ready
  java Ends wait > ready & local pid=$!
  { read -r line; kill -TERM $pid; echo "$line, then SIGTERM: $(cat)"; } < ready
  wait $pid; echo "exit $?"
}
