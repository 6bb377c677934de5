-- The id that today's algorithm gives to the letters of a cause that an earlier one made. Letters
-- with that id join this cause, which so keeps its id, note and mute.
ALTER TABLE cause ADD COLUMN alias int8;
CREATE INDEX cause_alias ON cause (alias) WHERE alias IS NOT NULL;
