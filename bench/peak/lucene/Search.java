import java.nio.file.*;
import java.util.*;
import java.util.stream.*;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.store.*;

public class Search {
    static final String[] QUERIES = {
        "thread AND interrupt", "\"hash table\"", "iterator OR spliterator OR stream", "concurr*", "locale -calendar",
        "\"null pointer\"~3", "elemnt~1", "+returns +the +value", "[sort TO split]", "\"if the specified\" key^2",
    };

    public static void main(String[] args) throws Exception {
        Directory directory = new ByteBuffersDirectory();
        IndexWriterConfig config = new IndexWriterConfig(new StandardAnalyzer()).setMergeScheduler(new SerialMergeScheduler());
        try (IndexWriter writer = new IndexWriter(directory, config); Stream<Path> files = Files.walk(Path.of("java.base"))) {
            for (Path file : files.filter(Files::isRegularFile).sorted().collect(Collectors.toList())) {
                for (String paragraph : Files.readString(file).split("\n\n")) {
                    writer.addDocument(List.of(
                        new StringField("file", file.toString(), Field.Store.YES), new TextField("text", paragraph, Field.Store.YES)));
                }
            }
            writer.forceMerge(2);
        }
        IndexSearcher searcher = new IndexSearcher(DirectoryReader.open(directory));
        searcher.setQueryCache(null);
        QueryParser parser = new QueryParser("text", new StandardAnalyzer());
        long hash = 0;
        for (int i = 0; i < 4000; i++) {
            for (ScoreDoc hit : searcher.search(parser.parse(QUERIES[i % QUERIES.length]), 1 + i % 17).scoreDocs) {
                hash = 31 * hash + searcher.doc(hit.doc).get("file").hashCode();
            }
        }
        System.out.println(searcher.getIndexReader().numDocs() + " " + hash);
    }
}
