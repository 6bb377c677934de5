/* cli/commands/letters/search.h: listing letters, from the store or the archive. */
#pragma once
#include "cli/commands/letters/listing.h"

typedef bool FetchLetters(Cli *cli, const SearchLettersRequest *request, Arena *arena,
                          SearchLettersResponse **page, Error *err);

/* Prints every page that matches the command's query, up to the listing's limit. */
MUST_USE bool letters_list(Cli *cli, Listing *listing, FetchLetters *fetch, Error *err);
