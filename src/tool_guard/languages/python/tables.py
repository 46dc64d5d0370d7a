"""What Python's libraries do. A name that starts with a dot is a method of text, a path or an unknown object."""

from __future__ import annotations

from tool_guard.core.text import word_set
from tool_guard.languages.values import table

# `verb parameter...: function...`. The verb is a method of `Actions`, or of `library.LibraryCall` or a
# function of `outside` where it starts with `@`. Parameters are in the order of position, by their keywords;
# `_` skips one, and `=` gives a default.
CALLS = table("""
open file mode=r: open gzip.open bz2.open lzma.open io.FileIO zipfile.ZipFile aiofiles.open
open filename mode=r: codecs.open tokenize.open gzip.GzipFile bz2.BZ2File
open name mode=r: tarfile.open tarfile.TarFile h5py.File
open self mode=r: .open
@descriptor: os.open
stat path: os.stat os.lstat os.access os.readlink os.path.exists os.path.lexists os.path.isfile os.path.isdir
    os.path.islink os.path.getsize os.path.getmtime shutil.disk_usage .exists .is_file .is_dir .is_symlink .stat
listing path=.: os.listdir
@children: os.scandir .iterdir
@walk_tree: os.walk .walk
@glob: glob.glob glob.iglob .glob .rglob
read filepath_or_buffer: .read_text .read_bytes linecache.getline linecache.getlines
    pandas.read_csv pandas.read_table pandas.read_json pandas.read_excel pandas.read_parquet pandas.read_fwf
    pandas.read_pickle polars.read_csv numpy.loadtxt numpy.genfromtxt numpy.load numpy.fromfile toml.load
    configparser.ConfigParser().read configparser.RawConfigParser().read
read dotenv_path=.env: dotenv.dotenv_values dotenv.get_key
load_variables dotenv_path=.env: dotenv.load_dotenv
@input_files: fileinput.input fileinput.FileInput
edit path: os.truncate os.utime dotenv.set_key dotenv.unset_key
save self data: .write_text .write_bytes
write filename: numpy.save numpy.savez numpy.savez_compressed numpy.savetxt logging.FileHandler shelve.open dbm.open
    matplotlib.pyplot.savefig os.mkfifo os.mknod
write _ f: torch.save joblib.dump
@export: .to_csv .to_json .to_excel .to_parquet .to_pickle .to_html .to_feather .savefig .tofile .save .write_csv
    .write_parquet
make_folder name: os.mkdir os.makedirs .mkdir
create self: .touch
delete path: os.remove os.unlink os.rmdir os.removedirs .unlink .rmdir send2trash.send2trash
delete_tree path: shutil.rmtree distutils.dir_util.remove_tree .rmtree
move src dst: os.rename os.renames os.replace shutil.move
@rename: .rename .replace
copy src dst: shutil.copy shutil.copy2 shutil.copyfile
copy_tree src dst: shutil.copytree distutils.dir_util.copy_tree
write_tree _ extract_dir=.: shutil.unpack_archive
write_tree _ path=.: .extractall
@archive: shutil.make_archive
link src dst: os.symlink
hard_link src dst: os.link
@link_to: .symlink_to .hardlink_to
chmod path mode: os.chmod os.lchmod .chmod
privilege: os.chown os.lchown os.fchown shutil.chown os.setuid os.seteuid os.setgid os.setreuid os.setresuid os.chroot
change: os.kill os.killpg os.fork os.forkpty psutil.Process().kill psutil.Process().terminate pip.main
    pip._internal.main webbrowser.open http.server.HTTPServer socketserver.TCPServer socket.socket().bind
@chdir: os.chdir contextlib.chdir .chdir
@search_folder: sys.path.insert sys.path.append
shell command: os.system os.popen subprocess.getoutput subprocess.getstatusoutput commands.getoutput pexpect.run
    asyncio.create_subprocess_shell pexpect.spawn
@process: subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen pty.spawn
@replace_process: os.execv os.execve os.execvp os.execvpe os.execl os.execle os.execlp os.execlpe os.posix_spawn
    os.posix_spawnp os.spawnv os.spawnve os.spawnvp os.spawnvpe os.spawnl os.spawnle os.spawnlp os.spawnlpe
    asyncio.create_subprocess_exec
@evaluate: exec eval timeit.timeit timeit.repeat cProfile.run pdb.run
@run_file: runpy.run_path execfile
opaque: code.interact code.InteractiveConsole types.FunctionType
@unpickle: pickle.loads pickle.load marshal.loads marshal.load dill.loads
@load: __import__ importlib.import_module runpy.run_module
@member: getattr
@namespace: globals locals vars
@partial: functools.partial atexit.register
@thread: threading.Thread multiprocessing.Process
decoded: base64.b64decode base64.urlsafe_b64decode base64.standard_b64decode base64.b32decode base64.b16decode
    base64.b85decode base64.a85decode base64.decodebytes binascii.unhexlify binascii.a2b_base64 bytes.fromhex
    bytearray.fromhex codecs.decode zlib.decompress gzip.decompress bz2.decompress lzma.decompress
@http: urllib.request.urlopen urllib.request.build_opener().open requests.get requests.head requests.options
    requests.post requests.put requests.patch requests.delete requests.request requests.stream
@prepare: urllib.request.Request
@client: requests.Session http.client.HTTPConnection
download url filename=/tmp/download: urllib.request.urlretrieve
@connect: socket.socket().connect socket.socket().connect_ex socket.socket().sendto socket.create_connection
send host=localhost: smtplib.SMTP smtplib.SMTP_SSL ftplib.FTP ftplib.FTP_TLS telnetlib.Telnet asyncio.open_connection
    xmlrpc.client.ServerProxy websockets.connect
send hostname: paramiko.SSHClient().connect ftplib.FTP().connect smtplib.SMTP().connect
fetch host: socket.gethostbyname socket.getaddrinfo
@database: sqlite3.connect duckdb.connect
@query: .execute .executemany .executescript .exec_driver_sql .exec .sql .fetch .fetchrow .fetchval duckdb.sql
    duckdb.execute
@wipe: .drop_all .drop_database .drop_collection .flushall .flushdb .drop_table .drop_tables .delete_many .update_many
    .adelete .delete .drop .to_sql
@upload: .upload_file .upload_fileobj .put_object
@repository: git.Repo git.Git git.Repo.init git.Repo.clone_from
@redis: .execute_command
@downgrade: alembic.command.downgrade
@manage: django.core.management.call_command
@temporary: tempfile.mkdtemp tempfile.mktemp tempfile.mkstemp tempfile.TemporaryDirectory tempfile.TemporaryFile
    tempfile.NamedTemporaryFile
@path: pathlib.Path os.path.join .joinpath
@same: str os.fspath os.fsencode os.fsdecode compile sqlalchemy.text psycopg.sql.SQL psycopg2.sql.SQL
    .as_posix .encode .decode
@dedent: textwrap.dedent
@collection: list tuple
@reordered: set sorted reversed iter frozenset
@counted: enumerate
@zipped: zip
@next_item: next
full_path path: os.path.abspath .absolute
real_path path: os.path.realpath .resolve
normal_path path: os.path.normpath
expand_user path: os.path.expanduser .expanduser
parent p: os.path.dirname
base_name p: os.path.basename
@sibling: .with_name .with_suffix
@place: os.getcwd pathlib.Path.cwd pathlib.Path.home tempfile.gettempdir
@variable: os.getenv os.environ.get decouple.config
@stored_password: keyring.get_password keyring.get_credential
@expand_variables: os.path.expandvars
standard_input: input sys.stdin.read sys.stdin.readline sys.stdin.buffer.read
@content: file.read file.readline file.readlines
@written: file.write file.writelines
@option: argparse.ArgumentParser().add_argument
@options: argparse.ArgumentParser().parse_args
@split: shlex.split
@letter: chr
@kind: type
@printed: print
""")

ALIASES = table("""
os: posix nt
os.path: posixpath
os.environ: os.environb
os.getenv: os.getenvb
builtins: __builtins__ __builtin__
open: io.open _io.open
pathlib.Path: pathlib.PosixPath pathlib.PurePath pathlib.PurePosixPath py.path.local
requests: httpx requests.api requests.Session() urllib3 http.client.HTTPConnection()
requests.Session: requests.session requests.Client requests.AsyncClient requests.PoolManager aiohttp.ClientSession
urllib.request: urllib2
urllib.request.urlopen: urllib.urlopen
http.client.HTTPConnection: http.client.HTTPSConnection
pickle: cPickle _pickle
git: git.repo git.cmd
""")

CONSTANTS: dict[str, object] = {
    "sys.executable": "python3",
    "os.sep": "/",
    "os.path.sep": "/",
    "os.curdir": ".",
    "os.pardir": "..",
    "os.devnull": "/dev/null",
    "os.O_RDONLY": 0,
    "stat.S_ISUID": 0o4000,
    "stat.S_ISGID": 0o2000,
    "stat.S_IRWXU": 0o700,
    "stat.S_IRWXG": 0o070,
    "stat.S_IRWXO": 0o007,
    "stat.S_IWOTH": 0o002,
}

# How a query of an ORM ends that has no condition. The last stands for `all()` and its kin on any of the others.
ALL_ROWS = ("objects", "_base_manager", "_default_manager", ".query", ".query()", ".every_row()")
GIT_LIBRARIES = ("git.Repo().", "pygit2.", "dulwich.porcelain.")
GUARD_STATE = tuple(f"tool_guard.{name}" for name in ("state", "session", "wiring", "cli", "hook", "hosts", "__main__"))
# Modules that lead to everything else, and that other modules hold as attributes.
REACHED_MODULES = word_set("os sys subprocess shutil builtins importlib posix codecs")
UNCHECKED_MODULES = word_set(
    "ctypes _ctypes cffi _posixsubprocess _socket boto3 paramiko fabric docker kubernetes sh plumbum"
)

# Every public function of these only computes.
PURE_MODULES = word_set("""
json re math cmath decimal fractions statistics random itertools functools collections datetime calendar textwrap
pprint hashlib struct unicodedata csv tomllib difflib fnmatch keyword colorsys ipaddress html binascii
zlib shlex urllib.parse secrets string __future__
""")
PURE = word_set("""
print len range int float complex bool str bytes bytearray list tuple set frozenset dict sum min max abs round pow
divmod sorted reversed enumerate zip map filter any all repr ascii format hex oct bin ord chr hash id isinstance
issubclass callable iter next slice dir type hasattr exit quit object StopIteration KeyboardInterrupt SystemExit
type().__name__
__name__ sys.exit sys.version sys.version_info sys.platform sys.prefix sys.base_prefix sys.maxsize sys.byteorder
sys.stdin sys.stdout sys.stderr sys.stdin.buffer sys.stdout.buffer sys.float_info sys.getsizeof
sys.getrecursionlimit sys.getdefaultencoding sys.getfilesystemencoding os.name os.linesep os.getpid os.getuid
os.cpu_count os.uname os.urandom os.path.splitext os.path.split os.path.relpath os.path.isabs time.time time.sleep
time.monotonic time.perf_counter time.strftime time.localtime time.gmtime time.ctime platform.python_version
platform.system platform.machine platform.release ast.parse ast.dump ast.literal_eval ast.unparse io.StringIO
io.BytesIO base64.b64encode base64.urlsafe_b64encode shutil.which pathlib.Path uuid.uuid4
""")
# These could change a list or a dict whose items we count on, if we have lost sight of it.
MUTATING = word_set("append extend insert pop remove reverse sort clear add discard update setdefault")
# Attributes that are harmless on every object that pure code can get hold of.
PURE_ATTRIBUTES = word_set("""
capitalize casefold center count decode encode endswith expandtabs find format index isalnum isalpha isascii isdigit
islower isnumeric isspace isupper isidentifier join ljust lower lstrip partition removeprefix removesuffix replace rfind
rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase title translate upper zfill hex
get items keys values copy union
intersection difference issubset issuperset most_common fromkeys from_iterable group groups groupdict start end span
match search fullmatch findall finditer sub subn pattern read readline readlines write writelines flush close seek tell
getvalue hexdigest digest now utcnow today isoformat fromisoformat strftime strptime timestamp fromtimestamp date time
year month day hour minute second days seconds weekday total_seconds utc real imag numerator denominator bit_length
to_bytes from_bytes is_integer quantize major minor micro name parent parents stem suffix parts st_size st_mtime st_mode
exists is_file is_dir is_symlink stat read_text read_bytes open glob rglob iterdir resolve absolute expanduser joinpath
as_posix with_name with_suffix relative_to writerow writerows fieldnames scheme netloc hostname query __name__ __doc__
""")
