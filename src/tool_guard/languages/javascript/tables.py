"""What the libraries of Node, Bun and Deno do. Names are without `Sync`, and those of `fs/promises` are under `fs`."""

from tool_guard.core.text import word_set
from tool_guard.languages.values import table

CALLS = table("""
read 0: Deno.readTextFile Deno.readFile Bun.file
@read: fs.readFile fs.createReadStream fs.readJson
load_variables 0=.env: process.loadEnvFile
@dotenv: dotenv.config
stat 0: fs.exists fs.stat fs.lstat fs.access fs.readlink fs.realpath fs.opendir Deno.stat Deno.readDir
@listing: fs.readdir
@matches: fs.glob glob glob.sync glob.glob fast-glob fast-glob.sync
open 0 1=r: fs.open
@save: fs.writeFile fs.appendFile fs.outputFile Deno.writeTextFile Deno.writeFile Bun.write
write 0: fs.createWriteStream fs.writeJson fs.outputJson Deno.create Deno.open
edit 0: fs.truncate fs.utimes Deno.truncate
make_folder 0: fs.mkdir fs.ensureDir fs.mkdirp Deno.mkdir
@remove: fs.rm fs.rmdir Deno.remove
delete 0: fs.unlink
delete_tree 0: fs.remove fs.emptyDir rimraf rimraf.sync rimraf.rimraf del del.delete
move 0 1: fs.rename fs.move Deno.rename
copy 0 1: fs.copyFile Deno.copyFile
copy_tree 0 1: fs.cp fs.copy
link 0 1: fs.symlink Deno.symlink
hard_link 0 1: fs.link Deno.link
@mode: fs.chmod fs.lchmod Deno.chmod
privilege: fs.chown fs.lchown Deno.chown process.setuid process.setgid
change: process.kill Deno.kill
unknown: process.binding process.dlopen child_process.fork worker_threads.Worker Deno.dlopen dgram.createSocket
@fresh: fs.mkdtemp
temporary: Deno.makeTempDir Deno.makeTempFile
@shell: child_process.exec execa.execaCommand shelljs.exec Bun.$ zx.$ execa.$
@spawn: child_process.spawn child_process.execFile execa execa.execa Bun.spawn Deno.Command Deno.run
@program: shelljs.rm shelljs.mv shelljs.cp
@evaluate: eval Function vm.runInThisContext vm.runInNewContext vm.runInContext vm.Script vm.compileFunction
@load: require import process.getBuiltinModule Function._load constructor._load _load
@loader: module.createRequire createRequire
@indirectly: .indirectly
@same: url.fileURLToPath String .toString
trim 0: .trim
@test: Boolean
@buffer: Buffer.from
decoded: atob zlib.gunzip zlib.inflate
@request: fetch node-fetch http.get http.request axios axios.get axios.head axios.request got undici.request
send 0: axios.post axios.put axios.patch axios.delete got.post got.put WebSocket ws navigator.sendBeacon
@client: axios.create
@client_request: axios.client.get axios.client.post axios.client.put axios.client.patch axios.client.delete
@connect: net.connect net.createConnection net.Socket().connect tls.connect Deno.connect Bun.connect
@chdir: process.chdir Deno.chdir
@cwd: process.cwd Deno.cwd
@path: path.join
@resolve: path.resolve
@join: .join
@push: .push .unshift
parent 0: path.dirname
base_name 0: path.basename
variable 9=HOME: os.homedir
variable 9=TMPDIR: os.tmpdir
variable 0: Deno.env.get
all_variables: Deno.env.toObject
""")

ALIASES = table("""
fs: fs.promises fs-extra graceful-fs
http: https
Bun: bun
process.env: Bun.env import.meta.env
""")
# Loading these does nothing.
MODULES = word_set("fs fs.promises path os util crypto url assert child_process process")
# Node makes each of its modules a global for `node -e`.
RISKY_GLOBALS = word_set("""
fs child_process process require eval fetch http https http2 net tls dns dgram vm v8 module global globalThis cluster
worker_threads inspector repl wasi sqlite Function Deno Bun
""")
REFLECTION = word_set(
    "constructor prototype __proto__ caller callee __lookupGetter__ __defineGetter__ __defineSetter__"
)
PURE = word_set("""
.log console.* Math.* JSON.* path.* Number.* Date.* console Math JSON Number Date Boolean BigInt Array Object Set Map
RegExp Error URL URLSearchParams Buffer Promise NaN Infinity parseInt parseFloat isNaN isFinite btoa encodeURIComponent
decodeURIComponent encodeURI decodeURI Object.keys Object.values Object.entries Object.fromEntries Array.from
Array.isArray Buffer.byteLength process.env process.version process.versions process.versions.* process.platform
process.arch process.pid process.exit process.execPath process.stdout process.stdout.write process.stderr
process.stderr.write os.platform os.arch os.cpus os.type os.release os.totalmem os.freemem os.EOL util.inspect
util.promisify util.format crypto.randomUUID crypto.randomBytes crypto.createHash .toString .update .digest .split
.slice .substring .trimStart .trimEnd .replace .replaceAll .match .matchAll .test .includes .startsWith .endsWith
.indexOf .lastIndexOf .toUpperCase .toLowerCase .padStart .padEnd .repeat .charAt .charCodeAt .at .concat .map .filter
.forEach .reduce .find .findIndex .some .every .sort .reverse .flat .flatMap .keys .values .entries .has .get .set .add
.toFixed .toISOString .toLocaleString .getTime .getFullYear .localeCompare .isDirectory .isFile .hasOwnProperty .then
.catch .text .json .compute
""")
