/** What the panel gets from the frontend, and from Sandbox's WebSocket commands. */

export interface Hass {
  language: string;
  locale: {
    language: string;
    number_format: string;
    time_format: string;
    time_zone: string;
  };
  config: { time_zone: string };
  dockedSidebar: string;
  states: Record<string, { attributes: { friendly_name?: string } }>;
  services: Record<string, Record<string, unknown>>;
  connection: Connection;
  callWS<T>(message: object): Promise<T>;
  fetchWithAuth(path: string): Promise<Response>;
}

export interface Connection {
  subscribeMessage<T>(
    onEvent: (event: T) => void,
    message: object,
    options: { resubscribe: boolean },
  ): Promise<() => Promise<void>>;
  addEventListener(type: string, listener: () => void): void;
  removeEventListener(type: string, listener: () => void): void;
}

export interface CommandError {
  code?: string | number;
  message?: string;
  translation_domain?: string;
  translation_key?: string;
  translation_placeholders?: Record<string, string>;
}

export interface Phrase {
  key: string;
  placeholders: Record<string, string>;
}

export interface Repair {
  key: string | null;
  placeholders: Record<string, string>;
}

export interface Row {
  name: string;
  icon: string | null;
  is_custom: boolean;
  group: string;
  is_remote: boolean;
  reason: string;
  lacks: string;
  can_move: boolean;
  moves_to: string | null;
  health: string;
  crashes: number;
  needs: string[];
}

export interface Machine {
  status: string;
  name: string;
  address: string;
  release: string;
  last_seen: string | null;
  paired_at: string | null;
  needs_repair: boolean;
}

export interface Pairing {
  group: string;
  code: string;
  expires: string;
  seconds: number;
  install: string;
  python: string;
  commands: { url: string; python: string; docker: string }[];
}

/** MiB, and percent of a core. */
export type Usage = [memory: number, cpu: number | null];
export type Point = [time: number, memory: number, cpu: number | null];

export interface Home {
  integrations: Map<string, Row>;
  machines: Map<string, Machine>;
  usage: Map<string, Usage>;
  history: Map<string, Point[]>;
  repairs: Repair[];
}

export interface HomeNews {
  integrations?: Record<string, Row | null>;
  machines?: Record<string, Machine | null>;
  usage?: Record<string, Usage | null>;
  history?: Record<string, Point[]>;
  repairs?: Repair[];
}

export interface Grant {
  kind: string;
  value: string;
}

export interface Permission extends Grant {
  name: Phrase;
  warning: Phrase | null;
}

export interface Permissions {
  allowed: Permission[];
  unasked: Grant[];
  asked: Permission[];
  declined: Permission[];
  shared: Record<string, Permission[]>;
  frontend: "allowed" | "declined" | "asked" | null;
}

export type OptionValue = number | boolean | string[];

export interface Option {
  value: OptionValue;
  inherited: OptionValue;
  source: "inherited" | "chosen" | "yaml";
  least: number | null;
}

export interface Options {
  group: string | null;
  is_external: boolean;
  is_remote: boolean;
  leftovers: string[];
  values: Record<string, Option>;
}

export interface Crash {
  time: number;
  cause: Phrase;
  culprit: string | null;
  stack: string;
  report: string;
}

export interface Host {
  address: string;
  zone: string;
  ports: number[];
  last_seen: string;
}

export interface LogLine {
  id: number;
  time: number;
  level: number;
  logger: string;
  text: string;
}

export interface Deed {
  id: number;
  time: number;
  kind: string;
  name: string;
  entities: string[];
  more_entities: number;
}

export interface Detail {
  integration: Row | null;
  versions: {
    running: string | null;
    ready: string | null;
    previous: string | null;
    is_declined: boolean;
  };
  repairs: Repair[];
  neighbours: string[];
  permissions: Permissions;
  options: Options | null;
  crashes: Crash[];
  use?: Record<string, number | null>;
  hosts?: Host[];
  log?: LogLine[];
  deeds?: Deed[];
}

/** All that a part of an integration's page is drawn from. */
export interface Subject {
  domain: string;
  row: Row;
  detail: Detail;
  home: Home;
}

export interface Move {
  integration: string;
  group: string;
  error?: Phrase;
  restart_required?: boolean;
  along?: string[];
  left?: string[];
  notes?: Phrase[];
  needs?: Permission[];
  watching?: Permission[];
  frontend?: boolean;
  lacks?: Phrase[];
  advice?: Phrase | null;
}

export interface MoveRequest {
  rows: Map<string, Row>;
  /** Whether the panel chose them, and so leaves out those that are best left. */
  isProposal?: boolean;
}
