# The thread context loader lets JDK code find classes below it. DriverManager discovers drivers through
# it, and then hands a driver only to callers whose own loader can see that driver.
build() {
  src plugin/Client.java <<'JAVA'
public class Client implements java.util.concurrent.Callable<Object> {
    public Object call() throws Exception { return java.sql.DriverManager.getDriver("jdbc:toy:").getClass().getName(); }
}
JAVA
  src plugin/Toy.java <<'JAVA'
import java.sql.*;
import java.util.Properties;

public class Toy implements Driver {
    static { try { DriverManager.registerDriver(new Toy()); } catch (SQLException e) { throw new AssertionError(e); } }
    public boolean acceptsURL(String url) { return url.startsWith("jdbc:toy:"); }
    public Connection connect(String url, Properties info) throws SQLException { throw new SQLException("reached the driver"); }
    public DriverPropertyInfo[] getPropertyInfo(String url, Properties info) { return null; }
    public int getMajorVersion() { return 1; }
    public int getMinorVersion() { return 0; }
    public boolean jdbcCompliant() { return false; }
    public java.util.logging.Logger getParentLogger() { return null; }
}
JAVA
  src plugin/META-INF/services/java.sql.Driver <<< Toy
  javac Main.java plugin/*.java
}
run() {
  for context in plugin app; do echo "-- context loader: $context"; java -cp . Main $context; done
}
