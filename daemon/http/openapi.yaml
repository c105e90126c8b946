# Served as /v1/openapi.json. tests/blackbox/test_openapi.py holds it to the routes and the replies.
openapi: "3.1.0"
info:
  title: zabd
  version: "1"
  description: >-
    A replicated tree of small values, with sessions, watches, locks and service discovery. Every
    member serves the whole API. Each GET also answers HEAD. An unknown parameter gets 400, an
    unknown path 404 `not_found`, and an unknown method 405 `method_not_allowed`. Later releases may
    add fields to replies.
servers:
  - url: /
security: [{}, {password: []}, {adminToken: []}, {clientCertificate: []}]
tags:
  - {name: nodes, description: The tree and its ACLs}
  - {name: sessions, description: "What ephemeral nodes, locks and instances belong to"}
  - {name: locks, description: Fair locks and semaphores with fencing tokens}
  - {name: services, description: Registration and discovery}
  - {name: ensemble, description: "Members, backups and monitoring"}

# An operation takes one of these with "<<", and adds its own.
x-errors:
  any: &errors
    "400": {$ref: "#/components/responses/BadRequest"}
    "401": {$ref: "#/components/responses/Unauthenticated"}
    "403": {$ref: "#/components/responses/Forbidden"}
    "413": {$ref: "#/components/responses/TooLarge"}
    "429": {$ref: "#/components/responses/Overloaded"}
  read: &read-errors
    <<: *errors
    "404": {$ref: "#/components/responses/NotFound"}
    "503": {$ref: "#/components/responses/NoLeader"}
  change: &change-errors
    <<: *read-errors
    "409": {$ref: "#/components/responses/Conflict"}
    "504": {$ref: "#/components/responses/OutcomeUnknown"}
  write: &write-errors
    <<: *change-errors
    "422": {$ref: "#/components/responses/KeyReused"}
    "507": {$ref: "#/components/responses/NoSpace"}

x-headers:
  any: &headers
    X-Zabd-Zxid: {$ref: "#/components/headers/Zxid"}
  retry: &retry-headers
    <<: *headers
    Retry-After: {description: In seconds., required: true, schema: {type: integer}}

paths:
  /v1/nodes/{path}:
    parameters:
      - $ref: "#/components/parameters/path"
      - &pretty {$ref: "#/components/parameters/pretty"}
    get:
      operationId: getNode
      tags: [nodes]
      summary: Read a node, its children or its subtree
      parameters:
        - {name: raw, in: query, schema: {type: boolean}, description: The value alone.}
        - {name: children, in: query, schema: {type: boolean}, description: Adds their names.}
        - name: recursive
          in: query
          schema: {type: boolean}
          description: The node and its descendants, each parent ahead of its children.
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 4294967295}
          description: Cuts a listing off, and adds `next`.
        - $ref: "#/components/parameters/from"
        - &after {$ref: "#/components/parameters/after"}
        - &wait {$ref: "#/components/parameters/wait"}
        - &consistency {$ref: "#/components/parameters/consistency"}
        - &keep-alive {$ref: "#/components/parameters/keepAlive"}
      responses:
        <<: *read-errors
        "200":
          description: One state of the tree. A large listing is streamed.
          headers: *headers
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Node"
                  - $ref: "#/components/schemas/Subtree"
            application/octet-stream: {}
    put:
      operationId: putNode
      tags: [nodes]
      summary: Set a node's value, creating the node if need be
      parameters:
        - &version {$ref: "#/components/parameters/version"}
        - &parents {$ref: "#/components/parameters/parents"}
        - &owner {$ref: "#/components/parameters/owner"}
        - &node-ttl {$ref: "#/components/parameters/nodeTtl"}
        - &fence {$ref: "#/components/parameters/fence"}
        - &key {$ref: "#/components/parameters/idempotencyKey"}
      requestBody: {$ref: "#/components/requestBodies/Value"}
      responses:
        <<: *write-errors
        "200": {$ref: "#/components/responses/Changed"}
        "201": {$ref: "#/components/responses/Created"}
    post:
      operationId: createNode
      tags: [nodes]
      summary: Create a node
      parameters:
        - name: sequential
          in: query
          schema: {type: boolean}
          description: Appends the parent's ten-digit counter to the name.
        - name: container
          in: query
          schema: {type: boolean}
          description: The node is deleted after its last child.
        - *parents
        - *owner
        - *node-ttl
        - *fence
        - *key
      requestBody: {$ref: "#/components/requestBodies/Value"}
      responses:
        <<: *write-errors
        "201": {$ref: "#/components/responses/Created"}
    delete:
      operationId: deleteNode
      tags: [nodes]
      summary: Delete a node or a subtree
      parameters:
        - name: recursive
          in: query
          schema: {type: boolean}
          description: With its descendants. A large subtree goes in steps, and a later one may fail.
        - *version
        - *fence
        - *key
      responses:
        <<: *write-errors
        "200": {$ref: "#/components/responses/Changed"}

  /v1/txn:
    post:
      operationId: runTransaction
      tags: [nodes]
      summary: Run several ops, all or none
      description: If an op fails, `error.index` counts the ops before it.
      parameters: [*fence, *key, *pretty]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ops]
              additionalProperties: false
              properties:
                ops: {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/Op"}}
      responses:
        <<: *write-errors
        "200":
          description: One result for each op.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [zxid, results]
                properties:
                  zxid: &zxid {$ref: "#/components/schemas/Zxid"}
                  results:
                    type: array
                    items:
                      anyOf:
                        - $ref: "#/components/schemas/OpResult"
                        - $ref: "#/components/schemas/Node"
                        - $ref: "#/components/schemas/Subtree"

  /v1/acls/{path}:
    parameters: [{$ref: "#/components/parameters/path"}, *pretty]
    get:
      operationId: getAcl
      tags: [nodes]
      summary: Read a node's ACL
      parameters: [*consistency, *keep-alive]
      responses:
        <<: *read-errors
        "200":
          description: The entries that the caller may see.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [path, acl, stat]
                properties:
                  path: {type: string}
                  acl: {type: array, items: {$ref: "#/components/schemas/AclEntry"}}
                  stat: &stat {$ref: "#/components/schemas/Stat"}
    put:
      operationId: putAcl
      tags: [nodes]
      summary: Replace a node's ACL
      parameters:
        - name: version
          in: query
          schema: {type: integer, format: int32}
          description: Only if the node's `aversion` is this; -1 matches any.
        - *fence
        - *key
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [acl]
              additionalProperties: false
              properties:
                acl: {type: array, minItems: 1, items: {$ref: "#/components/schemas/AclEntry"}}
                path: {description: "Ignored, so that the reply to a GET can be sent back."}
                stat: {description: Ignored likewise.}
      responses:
        <<: *write-errors
        "200": {$ref: "#/components/responses/Changed"}

  /v1/watch/{path}:
    get:
      operationId: watchNode
      tags: [nodes]
      summary: Stream the changes to a node or a subtree
      parameters:
        - $ref: "#/components/parameters/path"
        - {name: recursive, in: query, schema: {type: boolean}, description: Its descendants too.}
        - name: after
          in: query
          schema: *zxid
          description: Begins after this transaction, and not with the next to come.
        - {name: Last-Event-ID, in: header, schema: *zxid, description: Overrides `after`.}
        - *consistency
        - *keep-alive
        - *pretty
      responses:
        <<: *read-errors
        "410": {$ref: "#/components/responses/HistoryGone"}
        "200":
          description: >-
            An endless stream, whose schema is that of one line. If Accept asks for server-sent
            events, each has such a line as its data and the zxid as its id.
          headers: *headers
          content:
            application/x-ndjson: {schema: {$ref: "#/components/schemas/WatchLine"}}
            text/event-stream: {schema: {type: string}}

  /v1/sessions:
    post:
      operationId: openSession
      tags: [sessions]
      summary: Open a session
      parameters:
        - name: ttl
          in: query
          schema: &duration {$ref: "#/components/schemas/Duration"}
          description: How long it lives after each keep-alive; 10s by default.
        - *fence
        - *key
        - *pretty
      responses:
        <<: *write-errors
        "201": {$ref: "#/components/responses/Session"}

  /v1/sessions/{session}:
    parameters:
      - name: session
        in: path
        required: true
        schema: &handle {$ref: "#/components/schemas/SessionHandle"}
      - *pretty
    put:
      operationId: keepSessionAlive
      tags: [sessions]
      summary: Keep a session alive
      responses:
        <<: *read-errors
        "200": {$ref: "#/components/responses/Session"}
    delete:
      operationId: closeSession
      tags: [sessions]
      summary: End a session, and all that it owns
      parameters: [*fence, *key]
      responses:
        <<: *write-errors
        "200":
          description: It has ended.
          headers: *headers
          content:
            application/json:
              schema: {type: object, required: [zxid], properties: {zxid: *zxid}}

  /v1/locks:
    get:
      operationId: listLocks
      tags: [locks]
      summary: List the locks that are held
      parameters:
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}
          description: The most locks in one reply. A shorter page need not be the last.
        - $ref: "#/components/parameters/from"
        - *after
        - *wait
        - *consistency
        - *keep-alive
        - *pretty
      responses:
        <<: *read-errors
        "200":
          description: In the order of their names.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [locks, next]
                properties:
                  next: &next {$ref: "#/components/schemas/Next"}
                  locks:
                    type: array
                    items:
                      type: object
                      required: [name, holders, waiting]
                      properties:
                        name: {type: string}
                        holders: &count {type: integer, format: int64, minimum: 0}
                        waiting: *count

  /v1/locks/{name}:
    parameters: [{$ref: "#/components/parameters/name"}, *pretty]
    post:
      operationId: acquireLock
      tags: [locks]
      summary: Take a lock, or queue for it
      description: Needs either `session` or `ttl`.
      parameters:
        - *owner
        - &own-session {$ref: "#/components/parameters/ownSession"}
        - name: wait
          in: query
          schema: *duration
          description: How long to queue, up to 1h. Without it a held lock is refused at once.
        - name: shared
          in: query
          schema: {type: boolean}
          description: Holds it together with other shared holders.
        - name: limit
          in: query
          schema: {type: integer, format: int32, minimum: 1}
          description: Makes it a semaphore for this many holders.
        - *fence
        - *key
      requestBody:
        description: A note that others see, such as the holder's host name.
        content: {application/octet-stream: {}}
      responses:
        <<: *write-errors
        "200":
          description: The lock is held.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [name, token, session, ttl_ms]
                properties:
                  name: {type: string}
                  token: &token {$ref: "#/components/schemas/Token"}
                  session: *handle
                  ttl_ms: *count
    get:
      operationId: getLock
      tags: [locks]
      summary: See who holds a lock
      parameters:
        - name: waiters
          in: query
          schema: {type: boolean}
          description: Adds the first 1,000 of the queue, and `since` to each claim.
        - *after
        - *wait
        - *consistency
        - *keep-alive
      responses:
        <<: *read-errors
        "200":
          description: A free lock has no holders.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [name, holders, waiting]
                properties:
                  name: {type: string}
                  holders: {type: array, items: {$ref: "#/components/schemas/Claim"}}
                  waiting: *count
                  waiters: {type: array, items: {$ref: "#/components/schemas/Claim"}}
    delete:
      operationId: releaseLock
      tags: [locks]
      summary: Release a lock
      description: Needs either `session` or `token`.
      parameters:
        - {name: session, in: query, schema: *handle, description: The holder's session.}
        - {name: token, in: query, schema: *token, description: The claim to break.}
        - *fence
        - *key
      responses:
        <<: *write-errors
        "200":
          description: It is released.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [name, zxid]
                properties: {name: {type: string}, zxid: *zxid}

  /v1/services:
    get:
      operationId: listServices
      tags: [services]
      summary: List the services
      parameters: &search
        - {name: tag, in: query, schema: {type: string}, description: Only instances that have it.}
        - name: format
          in: query
          schema: {type: string, enum: [json, prometheus], default: json}
          description: "`prometheus` gives targets for its HTTP service discovery."
        - *after
        - *wait
        - *consistency
        - *keep-alive
        - *pretty
      responses:
        <<: *read-errors
        "200":
          description: Those that have instances.
          headers: *headers
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Services"
                  - $ref: "#/components/schemas/Targets"

  /v1/services/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getService
      tags: [services]
      summary: List a service's instances
      parameters: *search
      responses:
        <<: *read-errors
        "200":
          description: An unknown service has none.
          headers: *headers
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Service"
                  - $ref: "#/components/schemas/Targets"

  /v1/services/{name}/{id}:
    parameters:
      - $ref: "#/components/parameters/name"
      - {name: id, in: path, required: true, schema: {type: string}, description: The instance.}
      - *pretty
    put:
      operationId: registerInstance
      tags: [services]
      summary: Register an instance, or keep it registered
      description: Needs either `session` or `ttl`.
      parameters: [*owner, *own-session, *fence, *key]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [address, port]
              additionalProperties: false
              properties: &description
                address: {type: string, description: A host name or an IP address.}
                port: {type: integer, minimum: 1, maximum: 65535}
                tags: {type: array, items: {type: string}}
                meta: {type: object, additionalProperties: {type: string}}
      responses:
        <<: *write-errors
        "200": {$ref: "#/components/responses/Registered"}
        "201": {$ref: "#/components/responses/Registered"}
    delete:
      operationId: deregisterInstance
      tags: [services]
      summary: Deregister an instance
      parameters: [*fence, *key]
      responses:
        <<: *write-errors
        "200":
          description: It is gone.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [name, id, zxid]
                properties: {name: {type: string}, id: {type: string}, zxid: *zxid}

  /v1/status:
    get:
      operationId: getStatus
      tags: [ensemble]
      summary: Describe this member
      parameters: [*pretty]
      responses:
        <<: *errors
        "200":
          description: It needs no leader.
          headers: *headers
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}

  /v1/members:
    parameters: [*pretty]
    get:
      operationId: getMembers
      tags: [ensemble]
      summary: List the members
      responses:
        <<: *errors
        "200": &members {$ref: "#/components/responses/Members"}
    post:
      operationId: addMember
      tags: [ensemble]
      summary: Add a member, or change its address or role
      security: &admin [{adminToken: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id, address]
              additionalProperties: false
              properties:
                id: &member-id {$ref: "#/components/schemas/MemberId"}
                address: {type: string, description: "Its peer port, as HOST:PORT."}
                role: {type: string, enum: [voter, follower, observer], default: voter}
      responses:
        <<: *change-errors
        "200": *members
        "201": *members

  /v1/members/{id}:
    delete:
      operationId: removeMember
      tags: [ensemble]
      summary: Remove a member
      security: *admin
      parameters: [{name: id, in: path, required: true, schema: *member-id}, *pretty]
      responses:
        <<: *change-errors
        "200": *members

  /v1/leader:
    post:
      operationId: handOver
      tags: [ensemble]
      summary: Hand leadership over
      security: *admin
      parameters:
        - name: to
          in: query
          schema: *member-id
          description: By default, the voter that is furthest along.
        - *pretty
      responses:
        <<: *change-errors
        "200": *members

  /v1/backup:
    get:
      operationId: getBackup
      tags: [ensemble]
      summary: Stream a backup
      security: *admin
      parameters: [*consistency, *pretty]
      responses:
        <<: *errors
        "410": {$ref: "#/components/responses/HistoryGone"}
        "503": {$ref: "#/components/responses/NoLeader"}
        "200":
          description: One checksummed file, of the state at X-Zabd-Zxid.
          headers: *headers
          content: {application/octet-stream: {}}

  /metrics:
    get:
      operationId: getMetrics
      tags: [ensemble]
      summary: Metrics for Prometheus
      parameters: [*pretty]
      responses:
        <<: *errors
        "200":
          description: Of this member, in the text format.
          headers: *headers
          content: {text/plain: {schema: {type: string}}}

  /v1/openapi.json:
    get:
      operationId: getOpenApi
      tags: [ensemble]
      summary: This API, as OpenAPI 3.1
      parameters: [*pretty]
      responses:
        <<: *errors
        "200":
          description: This document.
          headers: *headers
          content: {application/json: {schema: {type: object, required: [openapi, info, paths]}}}

  /ui/{file}:
    get:
      operationId: getConsole
      tags: [ensemble]
      summary: The web console
      security: []
      parameters:
        - {name: file, in: path, required: true, schema: {type: string}, example: index.html}
        - *pretty
      responses:
        <<: *errors
        "404": {$ref: "#/components/responses/NotFound"}
        "308": {description: From /ui to /ui/.}
        "200":
          description: One of its files.
          content: {text/html: {}, text/css: {}, text/javascript: {}, image/svg+xml: {}}

  /healthz:
    get:
      operationId: getHealth
      tags: [ensemble]
      summary: 200 while the process works
      security: []
      parameters: [*pretty]
      responses:
        <<: *errors
        "200":
          description: With or without a quorum.
          headers: *headers
          content:
            application/json:
              schema: {type: object, required: [healthy], properties: {healthy: {const: true}}}

  /readyz:
    get:
      operationId: getReadiness
      tags: [ensemble]
      summary: 200 while this member is in a quorum and caught up
      security: []
      parameters: [*pretty]
      responses:
        <<: *errors
        "503": {$ref: "#/components/responses/NoLeader"}
        "200":
          description: It is ready for clients.
          headers: *headers
          content:
            application/json:
              schema: {type: object, required: [ready], properties: {ready: {const: true}}}

  /:
    get:
      operationId: getIndex
      tags: [ensemble]
      summary: List the routes
      parameters: [*pretty]
      responses:
        <<: *errors
        "200":
          description: The routes, and where the console and this document are.
          headers: *headers
          content: {application/json: {schema: {$ref: "#/components/schemas/Index"}}}

components:
  securitySchemes:
    password: {type: http, scheme: basic, description: "A user's password, as in digest ACLs."}
    adminToken: {type: http, scheme: bearer, description: The admin token of the member asked.}
    clientCertificate: {type: mutualTLS, description: Signed by the configured `client_ca`.}

  headers:
    Zxid:
      description: The last transaction in the state shown. For a successful write, its own.
      required: true
      schema: *zxid

  parameters:
    path:
      name: path
      in: path
      required: true
      schema: {type: string}
      example: app/db
      description: The node's path without its first slash. Further slashes may be sent as %2F.
    name:
      {name: name, in: path, required: true, schema: {type: string}, description: Has no slash.}
    pretty:
      {name: pretty, in: query, schema: {type: boolean}, description: Indents a JSON reply.}
    consistency:
      name: consistency
      in: query
      schema: {type: string, enum: [linearizable, local], default: linearizable}
      description: "`local` needs no leader, and may be behind."
    keepAlive:
      {name: session, in: query, schema: *handle, description: Also keeps this session alive.}
    wait:
      name: wait
      in: query
      schema: *duration
      description: Holds the answer back until it changes, for this long at most; up to 1h.
    after:
      name: after
      in: query
      schema: *zxid
      description: With `wait`, the X-Zabd-Zxid of the answer that the caller has already.
    from:
      name: from
      in: query
      schema: {type: string}
      description: Starts a listing at this name or path, or at an earlier `next`.
    version:
      name: version
      in: query
      schema: {type: integer, format: int32}
      description: Only if the node exists at this version; -1 matches any.
    parents:
      name: parents
      in: query
      schema: {type: boolean, default: true}
      description: Creates missing ancestors.
    owner:
      {name: session, in: query, schema: *handle, description: It ends with this session.}
    nodeTtl:
      name: ttl
      in: query
      schema: *duration
      description: The node is deleted once it has gone this long without a write.
    ownSession:
      {name: ttl, in: query, schema: *duration, description: Gives it a session of its own.}
    fence:
      name: fence
      in: query
      schema: {$ref: "#/components/schemas/Fence"}
      description: Applies the write only while that token holds that lock.
    idempotencyKey:
      name: Idempotency-Key
      in: header
      schema: {type: string, minLength: 1, maxLength: 255}
      description: >-
        For ten minutes after a success, the same request with this key gets the same reply and
        changes nothing. At least 22 characters where the reply holds a new session's handle.

  requestBodies:
    Value:
      description: Stored exactly as sent, whatever the Content-Type. At most 1,047,552 bytes.
      content: {application/octet-stream: {}}

  responses:
    Changed:
      description: The node after the write, or just before its deletion.
      headers: *headers
      content: {application/json: {schema: {$ref: "#/components/schemas/Change"}}}
    Created:
      description: The new node.
      headers: *headers
      content: {application/json: {schema: {$ref: "#/components/schemas/Change"}}}
    Session:
      description: The session lives for at least `ttl_ms` from when the request was sent.
      headers: *headers
      content:
        application/json:
          schema:
            type: object
            required: [session, ttl_ms]
            properties: {session: *handle, ttl_ms: *count}
    Registered:
      description: 201 for a new instance, otherwise 200.
      headers: *headers
      content:
        application/json:
          schema:
            type: object
            required: [name, id, ttl_ms]
            properties: {name: {type: string}, id: {type: string}, ttl_ms: *count}
    Members:
      description: The members, as this one sees them.
      headers: *headers
      content:
        application/json:
          schema:
            type: object
            required: [members]
            properties: {members: {type: array, items: {$ref: "#/components/schemas/Member"}}}
    BadRequest:
      description: Malformed HTTP, JSON, parameter, field, ACL or path.
      headers: *headers
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorReply"
            properties:
              error: {properties: {code: {enum: [bad_request, bad_path]}}}
    Unauthenticated:
      description: Credentials are missing, malformed or wrong.
      headers:
        <<: *headers
        WWW-Authenticate: {required: true, schema: {type: string}}
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorReply"
            properties: {error: {properties: {code: {enum: [unauthenticated]}}}}
    Forbidden:
      description: The caller may not do this, or Host or Origin is not allowed.
      headers: *headers
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorReply"
            properties:
              error: {properties: {code: {enum: [no_auth, forbidden_origin]}}}
    NotFound:
      description: What the request names does not exist.
      headers: *headers
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorReply"
            properties:
              error: {properties: {code: {enum: [no_node, no_session, no_member, not_found]}}}
    Conflict:
      description: The present state does not allow it. Nothing has changed.
      headers: *headers
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorReply"
            properties:
              error:
                properties:
                  code:
                    enum:
                      [node_exists, not_empty, bad_version, ephemeral_parent, lock_held, fenced,
                       unsafe_change]
    HistoryGone:
      description: This member no longer has that state.
      headers: *headers
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorReply"
            properties: {error: {properties: {code: {enum: [history_gone]}}}}
    TooLarge:
      description: Over a limit, which the message names.
      headers: *headers
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorReply"
            properties: {error: {properties: {code: {enum: [too_large]}}}}
    KeyReused:
      description: The Idempotency-Key belongs to another request.
      headers: *headers
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorReply"
            properties: {error: {properties: {code: {enum: [key_reused]}}}}
    Overloaded:
      description: A queue or a table is full.
      headers: *retry-headers
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorReply"
            properties: {error: {properties: {code: {enum: [overloaded]}}}}
    NoSpace:
      description: The request would add data, and the disks are nearly full.
      headers: *headers
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorReply"
            properties: {error: {properties: {code: {enum: [no_space]}}}}
    NoLeader:
      description: No leader was reached, or the member is stopping. Nothing has changed.
      headers: *retry-headers
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorReply"
            properties: {error: {properties: {code: {enum: [no_leader]}}}}
    OutcomeUnknown:
      description: The write may or may not have happened.
      headers: *headers
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorReply"
            properties: {error: {properties: {code: {enum: [outcome_unknown]}}}}

  schemas:
    Zxid: {type: integer, format: int64, minimum: 0, description: The number of a transaction.}
    Token: {type: integer, format: int64, minimum: 0, description: Higher for each later claim.}
    MemberId: {type: integer, format: int64, minimum: 1, maximum: 4294967295}
    Role: {type: string, enum: [leader, follower, observer, looking]}
    Duration: {type: string, description: A number and its unit., examples: [500ms, 1.5s, 5m, 1h]}
    Time: {type: integer, format: int64, description: Milliseconds since 1970.}
    Fence: {type: string, pattern: "^.+:[0-9]+$", description: "NAME:TOKEN, a lock and its grant."}
    Next: {type: [string, "null"], description: The `from` of the next page; null after the last.}
    SessionHandle:
      type: string
      pattern: "^[0-9a-f]{16}-[0-9a-f]{32}$"
      description: Whoever knows it can act for the session.

    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string, description: For programs. Each status lists its own.}
        message: {type: string, description: For people.}
        index: {type: integer, minimum: 0, description: The op at fault in a transaction.}
    ErrorReply:
      type: object
      required: [error]
      properties: {error: {$ref: "#/components/schemas/Error"}}

    Stat:
      type: object
      required:
        [czxid, mzxid, pzxid, ctime, mtime, version, cversion, aversion, ephemeral, data_length,
         num_children]
      properties:
        czxid: {$ref: "#/components/schemas/Zxid", description: Created the node.}
        mzxid: {$ref: "#/components/schemas/Zxid", description: Last set its value.}
        pzxid: {$ref: "#/components/schemas/Zxid", description: Last added or removed a child.}
        ctime: {$ref: "#/components/schemas/Time"}
        mtime: {$ref: "#/components/schemas/Time"}
        version: {type: integer, format: int32, description: Changes of its value.}
        cversion: {type: integer, format: int32, description: Changes of its set of children.}
        aversion: {type: integer, format: int32, description: Changes of its ACL.}
        ephemeral: {type: boolean, description: Whether it belongs to a session.}
        data_length: *count
        num_children: *count
    Node:
      type: object
      required: [path, stat]
      oneOf: [{required: [data]}, {required: [data_base64]}]
      properties:
        <<: &value
          data: {type: string, description: "The value, if it is UTF-8."}
          data_base64: {type: string, contentEncoding: base64, description: Any other value.}
        path: {type: string}
        stat: *stat
        children: {type: array, items: {type: string}, description: Names in byte order.}
        next: *next
    Subtree:
      type: object
      required: [nodes]
      properties:
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        next: *next
    Change:
      type: object
      required: [path, zxid, stat]
      properties: &change {path: {type: string}, zxid: *zxid, stat: *stat}
    AclEntry:
      type: object
      required: [scheme, perms]
      properties:
        scheme: {type: string, examples: [world, auth, digest, ip, x509]}
        id:
          type: string
          description: >-
            Needed by every scheme but `auth`. For `digest` it is USER:HASH, with the base64 SHA-1
            of USER:PASSWORD. Callers without `admin` are shown `x` for the hash, which a PUT refuses.
        perms:
          type: array
          items: {type: string, enum: [read, write, create, delete, admin, all]}

    Op:
      description: Its fields mean what the parameters of the node routes do.
      oneOf:
        - title: Create
          <<: &op {type: object, required: [op, path], additionalProperties: false}
          properties:
            <<: &storing-op
              <<: &any-op {path: {type: string}, fence: {$ref: "#/components/schemas/Fence"}}
              data: {type: string}
              data_base64: {type: string, contentEncoding: base64}
              session: *handle
              ttl: *duration
            op: {const: create}
            sequential: {type: boolean}
            parents: {type: boolean, default: true}
            container: {type: boolean}
        - title: Put
          <<: *op
          properties:
            <<: *storing-op
            op: {const: put}
            version: {type: integer}
            parents: {type: boolean, default: true}
        - title: Set
          <<: *op
          properties: {<<: *storing-op, op: {const: set}, version: {type: integer}}
        - title: Delete
          <<: *op
          properties:
            {<<: *any-op, op: {const: delete}, version: {type: integer}, recursive: {type: boolean}}
        - title: Check
          <<: *op
          properties: {<<: *any-op, op: {const: check}, version: {type: integer}}
        - title: Get
          <<: *op
          properties:
            <<: *any-op
            op: {const: get}
            children: {type: boolean}
            recursive: {type: boolean}
            limit: {type: integer, minimum: 1}
            from: {type: string}
    OpResult:
      description: Of any op but a get.
      type: object
      required: [path, zxid, stat, created]
      properties: {<<: *change, created: {type: boolean}}

    Event:
      description: A deleted node has no value.
      type: object
      required: [type, path, stat]
      properties:
        <<: *value
        type: {type: string, enum: [created, changed, deleted]}
        path: {type: string}
        stat: *stat
    WatchLine:
      description: >-
        One transaction's events, or none to show how far the stream has come. A line with an error
        is the last. Resume after the zxid of any line.
      type: object
      required: [zxid]
      oneOf: [{required: [events]}, {required: [error]}]
      properties:
        zxid: *zxid
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
        error: {$ref: "#/components/schemas/Error"}

    Claim:
      description: A holder or a waiter, with its note. A waiter's is left out if over 1 KiB.
      type: object
      required: [token]
      properties:
        <<: *value
        token: *token
        since: {$ref: "#/components/schemas/Time", description: When it asked for the lock.}

    Services:
      type: object
      required: [services]
      properties:
        services:
          type: array
          items:
            type: object
            required: [name, instances]
            properties: {name: {type: string}, instances: *count}
    Service:
      type: object
      required: [name, instances]
      properties:
        name: {type: string}
        instances:
          type: array
          items:
            type: object
            required: [id, address, port, tags, meta]
            properties: {<<: *description, id: {type: string}}
    Targets:
      type: array
      items:
        type: object
        required: [targets, labels]
        properties:
          targets: {type: array, items: {type: string}}
          labels: {type: object, additionalProperties: {type: string}}

    Status:
      type: object
      required:
        [id, role, leader, protocol, epoch, zxid, nodes, sessions, voter, ready, waiting_for,
         last_sync, ensemble_version, version]
      properties:
        id: *member-id
        role: {$ref: "#/components/schemas/Role"}
        leader: {type: [integer, "null"], description: The leader's id.}
        protocol: {type: string, enum: [zab, raft]}
        epoch: *count
        zxid: *zxid
        nodes: *count
        sessions: *count
        voter: {type: boolean}
        ready: {type: boolean, description: In a quorum and caught up.}
        waiting_for: {type: [string, "null"], description: Why it is not ready.}
        last_sync:
          description: How it last caught up.
          oneOf: [{type: string, enum: [diff, trunc, snap]}, {type: "null"}]
        ensemble_version: {type: integer, description: Of the behaviour that all have agreed on.}
        version: {type: string, description: The release of zabd.}
    Member:
      type: object
      required: [id, address, role, voter, connected, lag]
      properties:
        id: *member-id
        address: {type: [string, "null"], description: Its peer port; null for a lone member.}
        role: {$ref: "#/components/schemas/Role"}
        voter: {type: boolean}
        connected: {type: boolean}
        lag: {type: [integer, "null"], description: Transactions that it has yet to apply.}
    Index:
      type: object
      required: [console, openapi, routes]
      properties:
        console: {type: string}
        openapi: {type: string}
        routes:
          type: array
          items:
            type: object
            required: [method, path, summary, parameters]
            properties:
              method: {type: string}
              path: {type: string}
              summary: {type: string}
              parameters: {type: array, items: {type: string}}
