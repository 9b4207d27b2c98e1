//! The encoding of an archive: 32-bit words, and counted runs of bytes or words that are read in place.

#[derive(Default)]
pub struct Writer(Vec<u8>);

impl Writer {
    pub fn word(&mut self, word: u32) {
        self.0.extend(word.to_le_bytes());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.word(bytes.len() as u32);
        self.0.extend(bytes);
    }

    pub fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        self.bytes(&words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<u8>>());
    }

    /// The offset of whatever is written next.
    pub fn position(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn finish(self) -> Vec<u8> {
        self.0
    }
}

/// Each method gives `None` at the end of the input.
#[derive(Clone, Copy)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader(bytes)
    }

    pub fn word(&mut self) -> Option<u32> {
        self.0.split_off(..4)?.try_into().ok().map(u32::from_le_bytes)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.word()? as usize;
        self.0.split_off(..length)
    }

    pub fn words(&mut self) -> Option<Words<'a>> {
        self.bytes().map(|bytes| Words(bytes.as_chunks().0))
    }

    /// Reads a count, and then so many items.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.word()?).map(|_| item(self)).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Words<'a>(&'a [[u8; 4]]);

impl<'a> Words<'a> {
    pub fn iter(self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        self.0.iter().copied().map(u32::from_le_bytes)
    }

    /// The words in groups of `N`.
    pub fn rows<const N: usize>(self) -> impl ExactSizeIterator<Item = [u32; N]> + use<'a, N> {
        self.0.as_chunks().0.iter().map(|row| row.map(u32::from_le_bytes))
    }

    /// In pairs that are sorted by their first words, the second words that go with `key`.
    pub fn values_of(self, key: u32) -> impl Iterator<Item = u32> + use<'a> {
        let first = self.0.as_chunks::<2>().0.partition_point(|pair| u32::from_le_bytes(pair[0]) < key);
        Words(&self.0[2 * first..]).rows().take_while(move |pair: &[u32; 2]| pair[0] == key).map(|pair| pair[1])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Vec<u8> {
        let mut writer = Writer::default();
        writer.bytes(b"odd");
        writer.words([1, 10, 4, 40, 4, 41, 9, 90]);
        writer.finish()
    }

    #[test]
    fn sorted_pairs_are_searched_in_place() {
        let bytes = sample();
        let mut reader = Reader::new(&bytes);
        assert_eq!(reader.bytes(), Some(&b"odd"[..]));
        let pairs = reader.words().unwrap();
        let found = [0, 1, 4, 5, 9, 10].map(|key| pairs.values_of(key).collect::<Vec<_>>());
        assert_eq!(found, [vec![], vec![10], vec![40, 41], vec![], vec![90], vec![]]);
    }

    #[test]
    fn every_truncation_is_noticed() {
        let bytes = sample();
        for length in 0..bytes.len() {
            let mut reader = Reader::new(&bytes[..length]);
            assert!(reader.bytes().and_then(|_| reader.words()).is_none());
        }
    }
}
