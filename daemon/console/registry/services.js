import {encodePath, read} from "../lib/api.js";
import {h} from "../lib/dom.js";
import {count} from "../lib/format.js";
import {linkTo} from "../lib/links.js";
import {badge, card, empty, literal, table} from "../lib/widgets.js";
import {directoryView} from "./directory.js";

const mostInstances = 1000;

/**
 * @param {string} from
 * @param {number} limit
 */
async function list(from, limit) {
  const {body, zxid} = await read("/v1/services");
  /** @type {{name: string, instances: number}[]} */
  const services = body.services;
  const rest = services.filter(({name}) => name >= from);
  const entries = rest.slice(0, limit)
    .map(({name, instances}) => ({name, badges: [badge(`${count(instances)} up`, "good")]}));
  return {entries, next: rest[limit]?.name ?? null, zxid};
}

/**
 * @param {string} service
 * @param {Instance} instance
 */
function row(service, {id, address, port, tags, meta}) {
  return [
    h("a", {href: linkTo("tree", `/zabd/services/${service}/${id}`), "data-key": id}, literal(id)),
    literal(address.includes(":") ? `[${address}]:${port}` : `${address}:${port}`),
    h("span", {class: "badges"}, ...tags.map((tag) => badge(tag, "accent"))),
    h("span", {class: "badges"},
      ...Object.entries(meta).map(([key, value]) => badge(`${key}=${value}`))),
  ];
}

/** @param {string} name */
async function describe(name) {
  /** @type {Instance[]} */
  const instances = (await read(`/v1/services/${encodePath(name)}`)).body.instances;
  const rows = instances.slice(0, mostInstances).map((instance) => row(name, instance));
  return [card("Instances", [badge(count(instances.length))],
    rows.length > 0
      ? table(["Id", "Address", "Tags", "Meta"], rows)
      : empty("No instances", "They show here as soon as they register."),
    instances.length > rows.length && h("p", {class: "hint"},
      `These are the first ${count(rows.length)}. `,
      h("a", {href: linkTo("tree", `/zabd/services/${name}`)}, "The tree has them all.")))];
}

function welcome() {
  return empty("No services are registered", "An instance registers with ",
    h("code", {}, "PUT /v1/services/NAME/ID?ttl=10s"), " or ",
    h("code", {}, "zabctl register"), ".");
}

export const servicesView =
  directoryView({view: "services", title: "Services", list, describe, welcome});
