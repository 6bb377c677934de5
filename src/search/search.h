/* search/search.h: the questions that a caller asks about letters and causes, a page at a time. */
#pragma once
#include "dlo/v1/archive_service.pb-c.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "dlo/v1/totals_service.pb-c.h"
#include "dlo/v1/trend_service.pb-c.h"
#include "search/page.h"

MUST_USE bool search_get(Reader *reader, const GetLetterRequest *request, GetLetterResponse *out,
                         Error *err);
MUST_USE bool search_letters(Reader *reader, const SearchLettersRequest *request,
                             SearchLettersResponse *out, Error *err);
MUST_USE bool search_count(Reader *reader, const CountLettersRequest *request,
                           CountLettersResponse *out, Error *err);
MUST_USE bool search_suggest(Reader *reader, const SuggestQueriesRequest *request,
                             SuggestQueriesResponse *out, Error *err);
MUST_USE bool search_export(Reader *reader, const ExportLettersRequest *request,
                            ExportLettersResponse *out, Error *err);
MUST_USE bool search_archive(Reader *reader, const SearchArchiveRequest *request,
                             SearchArchiveResponse *out, Error *err);
MUST_USE bool search_causes(Reader *reader, const ListCausesRequest *request,
                            ListCausesResponse *out, Error *err);
MUST_USE bool search_totals(Reader *reader, const ListTotalsRequest *request,
                            ListTotalsResponse *out, Error *err);
MUST_USE bool search_trends(Reader *reader, const GetTrendsRequest *request, GetTrendsResponse *out,
                            Error *err);
