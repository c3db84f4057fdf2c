name: Word
