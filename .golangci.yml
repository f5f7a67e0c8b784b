version: "2"

run:
  build-tags: [integration]
  allow-parallel-runners: true

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  # govet is absent because .ci/run calls go vet itself.
  default: none
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - ineffassign
    - nolintlint
    - staticcheck
    - unconvert
    - unused
    - usestdlibvars

  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path: ^oauth/identity/|_test\.go$}

  settings:
    errorlint:
      errorf: false # %v hides a cause on purpose
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: ^identity\.Person\.(In|Owns|Left)$, msg: ask a rule in oauth/identity/rights.go}
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        # Imports point only down: cmd > api > oauth > query > hostsync > indexer > storage.
        api:
          files: ["${config-path}/api/**"]
          deny:
            - {pkg: inseam/cmd, desc: imports point only down}
        oauth:
          files: ["${config-path}/oauth/**"]
          deny:
            - {pkg: inseam/cmd, desc: imports point only down}
            - {pkg: inseam/api, desc: imports point only down}
        # Within oauth: protocol > grant > identity > limit and internal.
        oauth-parts:
          files: ["${config-path}/oauth/*/**"]
          deny:
            - {pkg: inseam/oauth$, desc: the parts do not know the whole}
        oauth-grant:
          files: ["${config-path}/oauth/grant/**"]
          deny:
            - {pkg: inseam/oauth/protocol, desc: imports point only down}
        oauth-identity:
          files: ["${config-path}/oauth/identity/**", "${config-path}/oauth/limit/**", "${config-path}/oauth/internal/**"]
          deny:
            - {pkg: inseam/oauth/protocol, desc: imports point only down}
            - {pkg: inseam/oauth/grant, desc: imports point only down}
        oauth-base:
          files: ["${config-path}/oauth/limit/**", "${config-path}/oauth/internal/**"]
          deny:
            - {pkg: inseam/oauth/identity, desc: imports point only down}
        query:
          files: ["${config-path}/query/**"]
          deny:
            - {pkg: inseam/cmd, desc: imports point only down}
            - {pkg: inseam/api, desc: imports point only down}
            - {pkg: inseam/oauth, desc: imports point only down}
        # In query: the top package > fuse > rank, grep > retrieve, snippet, filter > match > parse.
        query-parts:
          files: ["${config-path}/query/*/**", "!${config-path}/query/searchtest/**"]
          deny:
            - {pkg: inseam/query$, desc: the parts do not know the whole}
            - {pkg: inseam/indexer/bleve, desc: a search is written once for both engines}
            - {pkg: inseam/indexer/opensearch, desc: a search is written once for both engines}
        query-results:
          files: ["${config-path}/query/rank/**", "${config-path}/query/grep/**"]
          deny:
            - {pkg: inseam/query/fuse, desc: imports point only down}
        query-steps:
          files: ["${config-path}/query/retrieve/**", "${config-path}/query/snippet/**", "${config-path}/query/filter/**"]
          deny:
            - {pkg: inseam/query/fuse, desc: imports point only down}
            - {pkg: inseam/query/rank, desc: imports point only down}
            - {pkg: inseam/query/grep, desc: imports point only down}
        query-words:
          list-mode: lax
          files: ["${config-path}/query/parse/**", "${config-path}/query/match/**"]
          allow: [inseam/query/parse$]
          deny:
            - {pkg: inseam/query, desc: imports point only down}
        hostsync:
          files: ["${config-path}/hostsync/**"]
          deny:
            - {pkg: inseam/cmd, desc: imports point only down}
            - {pkg: inseam/api, desc: imports point only down}
            - {pkg: inseam/oauth, desc: imports point only down}
            - {pkg: inseam/query, desc: imports point only down}
        # In hostsync: the top package > write > scan > ingest > schedule > status > live, and
        # the kinds > remote, exclude > source, guard.
        hostsync-write:
          files: ["${config-path}/hostsync/write/**"]
          deny:
            - {pkg: inseam/hostsync$, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/kinds, desc: the stages know only package source}
        hostsync-scan:
          files: ["${config-path}/hostsync/scan/**"]
          deny:
            - {pkg: inseam/hostsync$, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/write, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/kinds, desc: the stages know only package source}
        hostsync-ingest:
          files: ["${config-path}/hostsync/ingest/**"]
          deny:
            - {pkg: inseam/hostsync$, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/write, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/scan, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/kinds, desc: the stages know only package source}
        hostsync-schedule:
          files: ["${config-path}/hostsync/schedule/**"]
          deny:
            - {pkg: inseam/hostsync$, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/write, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/scan, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/ingest, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/kinds, desc: the stages know only package source}
        hostsync-status:
          files: ["${config-path}/hostsync/status/**"]
          deny:
            - {pkg: inseam/hostsync$, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/write, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/scan, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/ingest, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/schedule, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/kinds, desc: the stages know only package source}
        hostsync-live:
          files: ["${config-path}/hostsync/live/**"]
          deny:
            - {pkg: inseam/hostsync$, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/write, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/scan, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/ingest, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/schedule, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/status, desc: a stage imports only later ones}
            - {pkg: inseam/hostsync/kinds, desc: the stages know only package source}
        hostsync-kinds:
          files: ["${config-path}/hostsync/kinds/**", "${config-path}/hostsync/source/**", "${config-path}/hostsync/exclude/**", "${config-path}/hostsync/remote/**", "${config-path}/hostsync/guard/**"]
          deny:
            - {pkg: inseam/hostsync$, desc: a source knows no stage}
            - {pkg: inseam/hostsync/write, desc: a source knows no stage}
            - {pkg: inseam/hostsync/scan, desc: a source knows no stage}
            - {pkg: inseam/hostsync/ingest, desc: a source knows no stage}
            - {pkg: inseam/hostsync/schedule, desc: a source knows no stage}
            - {pkg: inseam/hostsync/status, desc: a source knows no stage}
            - {pkg: inseam/hostsync/live, desc: a source knows no stage}
        hostsync-shared:
          files: ["${config-path}/hostsync/remote/**", "${config-path}/hostsync/exclude/**", "!$test"]
          deny:
            - {pkg: inseam/hostsync/kinds, desc: imports point only down}
        hostsync-base:
          files: ["${config-path}/hostsync/source/**", "${config-path}/hostsync/guard/**"]
          deny:
            - {pkg: inseam/hostsync, desc: imports point only down}
        indexer:
          # Its own tests judge an index by what a search finds.
          files: ["${config-path}/indexer/**", "!${config-path}/indexer/indexer_test.go"]
          deny:
            - {pkg: inseam/cmd, desc: imports point only down}
            - {pkg: inseam/api, desc: imports point only down}
            - {pkg: inseam/oauth, desc: imports point only down}
            - {pkg: inseam/query, desc: imports point only down}
            - {pkg: inseam/hostsync, desc: imports point only down}
        # In indexer: bleve, opensearch > the top package, meaning > extract > schema, passage >
        # outline, analysis, cores.
        indexer-engines:
          files: ["${config-path}/indexer/**", "!$test"]
          deny:
            - {pkg: inseam/indexer/bleve, desc: only the wiring knows an engine}
            - {pkg: inseam/indexer/opensearch, desc: only the wiring knows an engine}
        indexer-meaning:
          files: ["${config-path}/indexer/meaning/*/**", "!$test"]
          deny:
            - {pkg: inseam/indexer$, desc: imports point only down}
            - {pkg: inseam/indexer/meaning$, desc: imports point only down}
        indexer-formats:
          files: ["${config-path}/indexer/extract/*/**", "!$test"]
          deny:
            - {pkg: inseam/indexer/extract$, desc: the parts do not know the whole}
        indexer-passages:
          files: ["${config-path}/indexer/schema/**", "${config-path}/indexer/passage/**", "!$test"]
          deny:
            - {pkg: inseam/indexer/extract, desc: imports point only down}
        indexer-base:
          files: ["${config-path}/indexer/outline/**", "${config-path}/indexer/analysis/**", "${config-path}/indexer/cores/**", "!$test"]
          deny:
            - {pkg: inseam/indexer, desc: imports point only down}
        indexer-text:
          files: ["${config-path}/indexer/extract/**", "${config-path}/indexer/schema/**", "${config-path}/indexer/passage/**", "${config-path}/indexer/outline/**", "${config-path}/indexer/analysis/**"]
          deny:
            - {pkg: inseam/indexer/meaning, desc: imports point only down}
            - {pkg: inseam/indexer$, desc: imports point only down}
        storage:
          files: ["${config-path}/storage/**"]
          deny:
            - {pkg: inseam/cmd, desc: imports point only down}
            - {pkg: inseam/api, desc: imports point only down}
            - {pkg: inseam/oauth, desc: imports point only down}
            - {pkg: inseam/query, desc: imports point only down}
            - {pkg: inseam/hostsync, desc: imports point only down}
            - {pkg: inseam/indexer, desc: imports point only down}
        # The MCP adapter cannot go round the access check.
        agents:
          files: ["${config-path}/api/tools/**", "${config-path}/api/mcp/**", "!$test"]
          deny:
            - {pkg: inseam/api/web, desc: adapters do not know the pages}
            - {pkg: inseam/api/control, desc: the socket lies over MCP}
            - {pkg: inseam/hostsync, desc: agents reach documents only through ops}
            - {pkg: inseam/indexer, desc: agents reach documents only through ops}
            - {pkg: inseam/query, desc: agents reach documents only through ops}
        # Inside storage: storage > backup, audit, blobstore > kv > blob, codec > model.
        storage-parts:
          list-mode: lax
          files: ["${config-path}/storage/backup/**", "${config-path}/storage/audit/**", "${config-path}/storage/blobstore/**"]
          allow: [inseam/storage/kv$, inseam/storage/blob$, inseam/storage/codec$, inseam/storage/model$]
          deny:
            - {pkg: inseam/storage, desc: imports point only down}
        storage-kv:
          list-mode: lax
          files: ["${config-path}/storage/kv/**"]
          allow: [inseam/storage/codec$, inseam/storage/model$]
          deny:
            - {pkg: inseam/storage, desc: imports point only down}
        storage-formats:
          list-mode: lax
          files: ["${config-path}/storage/blob/**", "${config-path}/storage/codec/**"]
          allow: [inseam/storage/chunk$, inseam/storage/model$]
          deny:
            - {pkg: inseam/storage, desc: imports point only down}
        storage-model:
          files: ["${config-path}/storage/model/**", "${config-path}/storage/chunk/**", "${config-path}/storage/durable/**", "${config-path}/storage/wait/**"]
          deny:
            - {pkg: inseam/, desc: the vocabulary imports nothing of ours}
        # Only the packages that open the store, take snapshots or commit may import it.
        storage-users:
          files:
            - $all
            - "!$test"
            - "!${config-path}/api/{control,ops,ops/opstest}/*.go"
            - "!${config-path}/cmd/{inseam,inseam/node}/*.go"
            - "!${config-path}/{hostsync,indexer,oauth,query}/*.go"
            - "!${config-path}/hostsync/{ingest,kinds/pad,live,scan,status,write}/*.go"
            - "!${config-path}/indexer/meaning/*.go"
            - "!${config-path}/oauth/{grant,identity,internal/rows,protocol}/*.go"
            - "!${config-path}/query/{filter,grep,rank,retrieve,searchtest}/*.go"
          deny:
            - {pkg: inseam/storage$, desc: "ids, errors and records are in storage/model"}
        storage-inside:
          files: [$all, "!${config-path}/storage/**"]
          deny:
            - {pkg: inseam/storage/kv, desc: use package storage}
            - {pkg: inseam/storage/blobstore, desc: use package storage}
            - {pkg: inseam/storage/backup, desc: use package storage}
            - {pkg: inseam/storage/audit, desc: use package storage}
        badger:
          files: [$all, "!${config-path}/storage/kv/**"]
          deny:
            - {pkg: github.com/dgraph-io/badger, desc: only storage/kv knows Badger}
        bleve:
          files: [$all, "!${config-path}/indexer/bleve/**"]
          deny:
            - {pkg: github.com/blevesearch/bleve/v2/index, desc: postings and scoring stay in the Bleve sub-package}
            - {pkg: github.com/blevesearch/bleve/v2/search, desc: postings and scoring stay in the Bleve sub-package}
            - {pkg: github.com/blevesearch/bleve/v2$, desc: postings and scoring stay in the Bleve sub-package}
            - {pkg: github.com/blevesearch/bleve_index_api, desc: postings and scoring stay in the Bleve sub-package}
            - {pkg: github.com/blevesearch/scorch_segment_api, desc: postings and scoring stay in the Bleve sub-package}
            - {pkg: github.com/blevesearch/zapx, desc: postings and scoring stay in the Bleve sub-package}
        html:
          files: ["${config-path}/oauth/**"]
          deny:
            - {pkg: html, desc: pages belong in api/web}
            - {pkg: golang.org/x/net/html, desc: pages belong in api/web}
