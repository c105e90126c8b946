// What the HTTP API answers, as lib/api.js hands it on.

/** Decimal digits, since a zxid or a token can exceed what a number holds exactly. */
type Zxid = string;
type Role = "leader" | "follower" | "observer" | "looking";

interface Status {
  id: number; role: Role; leader: number | null; epoch: number; zxid: Zxid; nodes: number;
  sessions: number; ready: boolean; waiting_for: string | null; protocol: string; version: string;
}
interface Member {
  id: number; role: Role; voter: boolean; address: string | null; connected: boolean;
  lag: number | null;
}

interface Stat {
  czxid: Zxid; mzxid: Zxid; pzxid: Zxid; ctime: number; mtime: number; version: number;
  cversion: number; aversion: number; data_length: number; num_children: number; ephemeral: boolean;
}
interface Valued { data?: string; data_base64?: string }
interface TreeNode extends Valued { path: string; stat: Stat }
interface Change extends TreeNode { type: "created" | "changed" | "deleted" }
interface AclEntry { scheme: string; id: string; perms: string[] }

interface Instance {
  id: string; address: string; port: number; tags: string[]; meta: Record<string, string>;
}
interface Claim extends Valued { token: Zxid; since: number }
interface LockSummary { name: string; holders: number; waiting: number }
interface LockQueue { holders: Claim[]; waiters: Claim[]; waiting: number }
