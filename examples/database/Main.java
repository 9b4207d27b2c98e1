import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.function.IntUnaryOperator;

/** A loader needs only bytes, so classes can live in a table. H2 must be on the class path. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws IOException, ReflectiveOperationException, SQLException {
        try (Connection database = DriverManager.getConnection("jdbc:h2:mem:")) {
            System.out.println("1. Class files go into a table");
            store(database, "Main$Price", "Main$Discount");

            System.out.println("2. A loader selects the class that is asked for");
            Class<?> type = new TableLoader(database).loadClass("Main$Price");
            IntUnaryOperator price = (IntUnaryOperator) type.getConstructor().newInstance();

            System.out.println("3. The VM asks it for another only when running code needs that");
            System.out.println("  1 costs " + price.applyAsInt(1));
            System.out.println("  20 cost " + price.applyAsInt(20));
        }
    }

    private static void store(Connection database, String... names) throws IOException, SQLException {
        try (Statement statement = database.createStatement()) {
            statement.execute("CREATE TABLE classes (name VARCHAR PRIMARY KEY, bytes VARBINARY)");
        }
        for (String name : names) {
            try (PreparedStatement insert = database.prepareStatement("INSERT INTO classes VALUES (?, ?)");
                    InputStream file = Main.class.getResourceAsStream(name + ".class")) {
                insert.setString(1, name);
                insert.setBytes(2, file.readAllBytes());
                insert.execute();
                System.out.println("  inserted " + name);
            }
        }
    }

    private static final class TableLoader extends ClassLoader {
        private final Connection database;

        /** Its parent has only the JDK, so all else comes from the table. */
        TableLoader(Connection database) {
            super("table", getPlatformClassLoader());
            this.database = database;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try (PreparedStatement select = database.prepareStatement("SELECT bytes FROM classes WHERE name = ?")) {
                select.setString(1, name);
                ResultSet rows = select.executeQuery();
                if (!rows.next()) {
                    throw new ClassNotFoundException(name);
                }
                System.out.println("  selected " + name);
                byte[] bytes = rows.getBytes(1);
                return defineClass(name, bytes, 0, bytes.length);
            } catch (SQLException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    public static final class Price implements IntUnaryOperator {
        public Price() {}

        @Override
        public int applyAsInt(int count) {
            return count < 10 ? 5 * count : Discount.on(5 * count);
        }
    }

    static final class Discount {
        static int on(int price) {
            return price * 9 / 10;
        }
    }
}
