//! Recording what a verification asked and was told, so that asking again can stand in for it.

use crate::{Answer, ClassRef, Oracle, Question};

/// Passes questions on, and writes each down with its answer.
pub struct Recorder<O> {
    oracle: O,
    transcript: Vec<u8>,
}

fn answer_code(answer: Answer) -> u32 {
    match answer {
        Answer::No => 0,
        Answer::Yes => 1,
        Answer::Height(height) => 2 + height,
    }
}

impl<O> Recorder<O> {
    pub fn new(oracle: O) -> Self {
        Recorder { oracle, transcript: Vec::new() }
    }

    pub fn into_transcript(self) -> Vec<u8> {
        self.transcript
    }

    fn number(&mut self, number: u32) {
        self.transcript.extend(number.to_le_bytes());
    }

    fn name(&mut self, name: &[u8]) {
        self.number(name.len() as u32);
        self.transcript.extend(name);
    }
}

impl<O: Oracle> Oracle for Recorder<O> {
    type Error = O::Error;

    fn ask(&mut self, question: Question<'_>) -> Result<Answer, O::Error> {
        let answer = self.oracle.ask(question)?;
        let (tag, classes, names): (u8, &[ClassRef<'_>], &[&[u8]]) = match question {
            Question::IsInterface(class) => (0, &[class], &[]),
            Question::IsSubclass(class, other) => (1, &[class, other], &[]),
            Question::CommonSuperclass(class, other) => (2, &[class, other], &[]),
            Question::HasSuperclassNamed(name) => (3, &[], &[name]),
            Question::IsForeignProtected { class, name, descriptor } => (4, &[], &[class, name, descriptor]),
        };
        self.transcript.push(tag);
        for class in classes {
            self.name(class.name);
            self.number(class.height);
        }
        names.iter().for_each(|name| self.name(name));
        self.number(answer_code(answer));
        Ok(answer)
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn number(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.0.split_off(..4)?.try_into().ok()?))
    }

    fn name(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        self.0.split_off(..length as usize)
    }

    fn class(&mut self) -> Option<ClassRef<'a>> {
        Some(ClassRef { name: self.name()?, height: self.number()? })
    }

    fn exchange(&mut self) -> Option<(Question<'a>, u32)> {
        let question = match self.0.split_off_first()? {
            0 => Question::IsInterface(self.class()?),
            1 => Question::IsSubclass(self.class()?, self.class()?),
            2 => Question::CommonSuperclass(self.class()?, self.class()?),
            3 => Question::HasSuperclassNamed(self.name()?),
            4 => Question::IsForeignProtected { class: self.name()?, name: self.name()?, descriptor: self.name()? },
            _ => return None,
        };
        Some((question, self.number()?))
    }
}

/// Asks a transcript's questions again, up to the first whose answer has changed. If none has, verifying the same file
/// would do exactly as it did then.
pub fn replay<O: Oracle>(transcript: &[u8], oracle: &mut O) -> Result<bool, O::Error> {
    let mut reader = Reader(transcript);
    while !reader.0.is_empty() {
        match reader.exchange() {
            Some((question, answer)) if answer_code(oracle.ask(question)?) == answer => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}
