# A JDBC driver is registered from one plugin and wanted by another. DriverManager skips a driver that the
# caller's loader cannot load, drops the ClassNotFoundException, and says "No suitable driver".

build() { pack host; pack toydb-4.0; pack connector-10; }

run() {
  java -cp host.jar host.Main together; echo "exit $?"
  java -cp host.jar host.Main apart; echo "exit $?"
}
